"""The values that a judgement is made of. Importing them loads no heavy library."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from PIL.Image import Image


class Verdict(StrEnum):
    """What a picture shows. A case's label is one of the first three."""

    FIRE = "fire"
    SMOKE = "smoke"
    CLEAR = "clear"
    UNREADABLE = "unreadable"

    @property
    def alarms(self) -> bool:
        return self in (Verdict.FIRE, Verdict.SMOKE)

    @property
    def wording(self) -> str:
        """The verdict as people read it: `clear` promises more than a detector can."""
        return "nothing found" if self is Verdict.CLEAR else self.value


class Sensitivity(StrEnum):
    """Higher levels miss less and raise more false alarms."""

    LOW = "low"
    NORMAL = "normal"
    HIGH = "high"


class Box(NamedTuple):
    """A rectangle, in fractions of the upright picture's width and height."""

    x0: float
    y0: float
    x1: float
    y1: float

    @property
    def area(self) -> float:
        return (self.x1 - self.x0) * (self.y1 - self.y0)

    @property
    def centre(self) -> tuple[float, float]:
        return (self.x0 + self.x1) / 2, (self.y0 + self.y1) / 2

    def in_pixels(self, size: tuple[int, int]) -> tuple[int, int, int, int]:
        """Its edges in a picture of this (width, height): at least one pixel each way."""
        width, height = size
        x0, y0 = min(round(self.x0 * width), width - 1), min(round(self.y0 * height), height - 1)
        return x0, y0, max(round(self.x1 * width), x0 + 1), max(round(self.y1 * height), y0 + 1)

    def shared_with(self, other: Box) -> Box | None:
        x0, y0 = max(self.x0, other.x0), max(self.y0, other.y0)
        x1, y1 = min(self.x1, other.x1), min(self.y1, other.y1)
        return Box(x0, y0, x1, y1) if x1 > x0 and y1 > y0 else None

    def widened(self, margin: float) -> Box:
        """Larger on each side by this share of its width or height, within the picture."""
        dx, dy = margin * (self.x1 - self.x0), margin * (self.y1 - self.y0)
        return Box(
            max(self.x0 - dx, 0.0),
            max(self.y0 - dy, 0.0),
            min(self.x1 + dx, 1.0),
            min(self.y1 + dy, 1.0),
        )

    def inside(self, crop: Box) -> Box:
        """This box, given in fractions of `crop`, in fractions of the whole picture."""
        width, height = crop.x1 - crop.x0, crop.y1 - crop.y0
        return Box(
            crop.x0 + self.x0 * width,
            crop.y0 + self.y0 * height,
            crop.x0 + self.x1 * width,
            crop.y0 + self.y1 * height,
        )


WHOLE = Box(0.0, 0.0, 1.0, 1.0)


class Place(NamedTuple):
    """Where the camera stood, in WGS 84 degrees."""

    latitude: float
    longitude: float


@dataclass(frozen=True)
class Neighbour:
    """A case near a picture. `user_case` is the id of a user's own case, None if shipped."""

    label: Verdict
    distance: float
    source: str
    user_case: str | None = None


@dataclass(frozen=True)
class Judgement:
    """All that is known of one picture or clip."""

    verdict: Verdict
    # From 0 to 1, that there is fire or smoke; None if unreadable.
    score: float | None = None
    box: Box | None = None
    error: str | None = None
    neighbours: tuple[Neighbour, ...] = ()
    taken: datetime | None = None
    place: Place | None = None
    # Unreadable, but it looks half-written or busy: worth another try.
    unfinished: bool = False
    # Clear at first look, and large enough to hide a small fire from it.
    wants_second_look: bool = False
    # By extractor name, for the whole view.
    vectors: Mapping[str, NDArray[Any]] = field(default_factory=dict, compare=False, repr=False)
    # The frame that decided, upright and as decoded (so usually reduced).
    image: Image | None = field(default=None, compare=False, repr=False)

    def as_json(self) -> dict[str, object]:
        """The fields that `scan` and `watch` print."""
        return {
            "verdict": self.verdict.value,
            "score": None if self.score is None else round(self.score, 4),
            "box": None if self.box is None else [round(edge, 4) for edge in self.box],
            "error": self.error,
            "taken": None if self.taken is None else self.taken.isoformat(),
            "place": None if self.place is None else self.place._asdict(),
        }
