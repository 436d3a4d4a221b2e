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
def network() -> "InferenceSession":
    return open_network(shipped_file("leaf.onnx"))


def embed(view: Pixels) -> tuple[Vector, Vector]:
    """The appearance and the texture of a 224 x 224 view."""
    appearance, texture = network().run(None, {"pixels": np.ascontiguousarray(view)[None]})
    return appearance, texture
