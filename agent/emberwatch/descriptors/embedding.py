"""The learned extractor (EM): what a small network makes of the fire and smoke in a picture."""

import zlib
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from emberwatch.descriptors.extractor import Extractor, Pixels, Vector
from emberwatch.descriptors.onnx_network import DamagedModel, open_network
from emberwatch.paths import shipped_file
from emberwatch.pictures.picture import view_of

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

MODEL = shipped_file("fire.onnx")
# Beside 64 features of length 1 together, this lets the evidence lead the distance.
_LOGIT_WEIGHT = 1.5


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


def maps_of(pixels: Pixels) -> Maps:
    """Both sides must be multiples of 32."""
    logits, features = network().run(None, {"pixels": np.ascontiguousarray(pixels)[None]})
    return Maps(logits[0], features[0])


@cache
def network() -> "InferenceSession":
    return open_network(MODEL)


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
    extract=lambda pixels: _of_view(np.asarray(view_of(Image.fromarray(pixels)))),
    of_view=_of_view,
    typical={"CB": 23.8, "EU": 11.0, "CH": 9.87, "CA": 41.1, "KU": 75.9, "JF": 151},
    # The network of 0.1.0, and the one trained on from it, which today's imitates.
    kindred=("1-d40ab9f3", "1-1a3bcabf"),
)
