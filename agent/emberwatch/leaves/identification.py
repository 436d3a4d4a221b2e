"""What is said of one leaf photo. Importing it loads no heavy library."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from emberwatch.verdicts import Box, Place

if TYPE_CHECKING:
    from PIL.Image import Image


class Candidate(NamedTuple):
    species: str
    probability: float


@dataclass(frozen=True)
class Identification:
    """Every species of the model, best first; none if the file could not be read."""

    ranking: tuple[Candidate, ...] = ()
    # Why the ranking should not be trusted, as a phrase for people; None if it may be.
    doubt: str | None = None
    # Where the leaf lies; None if none stood out from a plain ground.
    box: Box | None = None
    error: str | None = None
    # Unreadable, but it looks half-written or busy: worth another try.
    unfinished: bool = False
    taken: datetime | None = None
    place: Place | None = None
    # Upright and as decoded (so usually reduced).
    image: Image | None = field(default=None, compare=False, repr=False)

    @property
    def unsure(self) -> bool:
        return self.doubt is not None or self.error is not None

    def as_json(self, top: int | None = None) -> dict[str, object]:
        """The fields that `leaf identify` prints, with the `top` species or all of them."""
        return {
            "ranking": [
                {"species": species, "probability": round(probability, 6)}
                for species, probability in self.ranking[:top]
            ],
            "unsure": self.unsure,
            "doubt": self.doubt,
            "box": None if self.box is None else [round(edge, 4) for edge in self.box],
            "error": self.error,
        }
