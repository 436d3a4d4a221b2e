"""A decoded picture."""

from dataclasses import dataclass
from datetime import datetime

from PIL import Image

from emberwatch.errors import EmberwatchError
from emberwatch.verdicts import Place

VIEW_SIDE = 224


class UnreadablePicture(EmberwatchError):
    """`unfinished` says that the file looks half-written or busy, so a later try may work."""

    def __init__(self, cause: str, unfinished: bool = False) -> None:
        super().__init__(cause)
        self.unfinished = unfinished


@dataclass(frozen=True)
class Picture:
    """An upright 8-bit sRGB image, perhaps reduced from `full_size` (width, height)."""

    image: Image.Image
    full_size: tuple[int, int]
    taken: datetime | None = None
    place: Place | None = None


def size_within(size: tuple[int, int], side: int) -> tuple[int, int]:
    """A (width, height) of the same shape whose longer side is at most `side`."""
    scale = min(1, side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def shrunk(image: Image.Image, side: int, resample: Image.Resampling) -> Image.Image:
    """A copy whose longer side is at most `side`, without metadata."""
    small = image.resize(size_within(image.size, side), resample, reducing_gap=2.0)
    small.info = {}
    return small
