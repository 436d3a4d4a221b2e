"""How well a positive class was told from the rest."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Tally:
    """Counts of decisions. Folds are pooled by adding them, which weighs every picture alike."""

    found: int = 0
    missed: int = 0
    false_alarms: int = 0

    @classmethod
    def of(cls, truth: NDArray[np.bool], decided: NDArray[np.bool]) -> Self:
        counts = (truth & decided, truth & ~decided, ~truth & decided)
        return cls(*(int(np.count_nonzero(count)) for count in counts))

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.found + other.found,
            self.missed + other.missed,
            self.false_alarms + other.false_alarms,
        )

    @property
    def f_measure(self) -> float:
        return 2 * self.found / max(1, 2 * self.found + self.missed + self.false_alarms)

    @property
    def precision(self) -> float:
        return self.found / max(1, self.found + self.false_alarms)

    @property
    def recall(self) -> float:
        return self.found / max(1, self.found + self.missed)
