"""The choices that an evaluation is made under."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isqrt
from pathlib import Path

from emberwatch.study.errors import StudyError

USUAL_K = 11


@dataclass(frozen=True)
class Protocol:
    """`positive` is the label, or labels, to detect; all others form the other class.

    `scenes` is a CSV table of the pictures' scenes, beyond those that are found by looking.
    """

    positive: str | Sequence[str] = "fire"
    folds: int = 10
    k: int | None = None
    seed: int = 0
    scenes: Path | None = None

    def __post_init__(self) -> None:
        if self.folds < 2 or self.seed < 0 or (self.k is not None and self.k < 1):
            raise StudyError("folds must be 2 or more, k 1 or more, and the seed 0 or more")

    @property
    def positive_labels(self) -> frozenset[str]:
        labels = [self.positive] if isinstance(self.positive, str) else self.positive
        return frozenset(label.casefold() for label in labels)

    def neighbours(self, cases: int) -> int:
        """How many of `cases` vote. Unless `k` says, an odd number that leaves the vote local."""
        return min(self.k, cases) if self.k else min(USUAL_K, (isqrt(cases) - 1) | 1)
