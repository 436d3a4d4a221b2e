"""A trained model, and what it says of one reading."""

from dataclasses import dataclass

import numpy as np

from emberwatch.leaves.identification import Candidate, Identification
from emberwatch.leaves.methods import Method
from emberwatch.leaves.places import Ranges
from emberwatch.leaves.reading import Reading
from emberwatch.leaves.space import Space
from emberwatch.leaves.svm import Array, Machine
from emberwatch.verdicts import Place

_CONVINCING = 0.5


@dataclass(frozen=True)
class LeafModel:
    method: Method
    species: tuple[str, ...]
    # Whether it learnt from single leaves on a plain ground, rather than from whole photos.
    cuts_out: bool
    space: Space
    machine: Machine
    ranges: Ranges
    # The most strangeness that known leaves showed when they were held out of training.
    familiar: Array
    credit: str = ""

    def rank(self, reading: Reading, place: Place | None = None) -> Identification:
        looks = self.machine.probabilities(self.space.points(reading.vector))
        probabilities = self.ranges.applied(looks, place)
        order = np.argsort(-probabilities, kind="stable").tolist()
        ranking = tuple(Candidate(self.species[n], float(probabilities[n])) for n in order)
        doubt = self._doubt(reading, order[0], ranking[0].probability)
        return Identification(ranking, doubt, reading.box, place=place)

    def _doubt(self, reading: Reading, best: int, probability: float) -> str | None:
        if self.cuts_out and reading.box is None:
            return "no single leaf on a plain ground was found"
        if (self.space.strangeness(reading.vector, best) > self.familiar).any():
            return "it looks unlike the leaves that this model knows"
        return "no species stands out" if probability < _CONVINCING else None
