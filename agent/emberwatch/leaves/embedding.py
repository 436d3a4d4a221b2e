"""What general pretrained networks see in a leaf. models/leaves/README.md has their credits."""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from emberwatch.descriptors.extractor import Pixels, Vector
from emberwatch.descriptors.onnx_network import open_network
from emberwatch.paths import shipped_file

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


@cache
def network(name: str = "leaf.onnx") -> "InferenceSession":
    return open_network(shipped_file(name))


def embed_leaf(view: Pixels) -> Vector:
    """A 224 x 224 view's appearance (1,152 numbers), then its texture (464).

    Tip and base cannot always be told apart, so the leaf is seen both ways up.
    """
    return np.asarray((_early_layers(view)[0] + _early_layers(view[::-1])[0]) / 2)


def embed_scene(view: Pixels) -> tuple[Vector, Vector]:
    """The same two groups, and then the subject (1,152), which takes the late layers to see."""
    embedding, tokens = _early_layers(view)
    return embedding, network("leaf-scene.onnx").run(None, {"tokens": tokens})[0]


def _early_layers(view: Pixels) -> list[Vector]:
    return list(network().run(None, {"pixels": np.ascontiguousarray(view)[None]}))
