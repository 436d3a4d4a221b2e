"""The learned extractor (EM): what a small network makes of the fire and smoke in a picture."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from emberwatch.descriptors.extractor import Extractor, Pixels, Vector
from emberwatch.descriptors.onnx_network import DamagedModel, open_network
from emberwatch.paths import shipped_file
from emberwatch.pictures.view import view_of

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

MODEL = shipped_file("fire.onnx")
# For closer looks. It is slower, and keeps more of a picture's finest detail.
CLOSER_MODEL = shipped_file("fire-closer.onnx")
# Beside 64 features of length 1 together, this lets the evidence lead the distance.
_LOGIT_WEIGHT = 1.5
# More would not fit in a core's cache.
_VIEWS_A_CALL = 4


class Odds(NamedTuple):
    """A whole picture's log-odds."""

    fire: float
    smoke: float
    either: float


@dataclass(frozen=True)
class Maps:
    """The network's output for each cell of 16 x 16 pixels."""

    logits: NDArray[np.float32]  # (fire and smoke, rows, columns)
    features: NDArray[np.float32]  # (64, rows, columns)

    @property
    def evidence(self) -> NDArray[np.float32]:
        """Each cell's log-odds of fire or smoke, as (rows, columns)."""
        either: NDArray[np.float32] = np.logaddexp(*self.logits)
        return either

    @cached_property
    def odds(self) -> Odds:
        """The strongest cells decide, however few they are."""
        fire, smoke = (float(_softmax(kind) @ kind) for kind in self.logits.reshape(2, -1))
        return Odds(fire, smoke, float(np.logaddexp(fire, smoke)))

    def vector(self) -> Vector:
        """The three odds, then the features of the strongest cells."""
        pooled = self.features.reshape(len(self.features), -1) @ _softmax(self.evidence.ravel())
        odds = _LOGIT_WEIGHT * np.divide(self.odds, (3, 3, 1))
        return np.concatenate([odds, pooled / np.linalg.norm(pooled)], dtype=np.float16)


def evidence_in(vectors: NDArray[np.floating]) -> NDArray[np.floating]:
    """The network's own log-odds of fire or smoke, from one vector or from a matrix of them."""
    return vectors[..., 2] / _LOGIT_WEIGHT


def maps_of(pixels: Pixels, model: Path = MODEL) -> Maps:
    """Both sides must be multiples of 32."""
    return maps_of_each([pixels], model)[0]


def maps_of_each(views: Sequence[Pixels], model: Path = MODEL) -> list[Maps]:
    """Views of one size share the cost of a call, and each gets just the maps it would alone."""
    maps: list[Maps] = []
    for start in range(0, len(views), _VIEWS_A_CALL):
        batch = np.stack(views[start : start + _VIEWS_A_CALL])
        maps += map(Maps, *network(model).run(None, {"pixels": batch}))
    return maps


@cache
def network(model: Path) -> "InferenceSession":
    return open_network(model)


def _softmax(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    weights: NDArray[np.float32] = np.exp(logits - logits.max())
    weights /= weights.sum()
    return weights


def _version() -> str:
    """Follows the file, so that a retrained or damaged network never meets old vectors."""
    try:
        return f"1-{zlib.crc32(MODEL.read_bytes()):08x}"
    except OSError as error:
        raise DamagedModel(f"cannot read {MODEL}: {error.strerror}. Reinstall.") from error


def _of_view(view: Pixels) -> Vector:
    return maps_of(view).vector()


EXTRACTOR = Extractor(
    name="EM",
    version=_version(),
    extract=lambda pixels: _of_view(view_of(Image.fromarray(pixels))),
    of_view=_of_view,
    typical={"CB": 24.8, "EU": 11.7, "CH": 10.5, "CA": 40.9, "KU": 79.7, "JF": 158},
    # The network of 0.1.0, the one trained on from it, and that one's first compression.
    kindred=("1-d40ab9f3", "1-1a3bcabf", "1-c4b7f679"),
)
