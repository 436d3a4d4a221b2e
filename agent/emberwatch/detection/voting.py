"""How the nearest cases turn into a score."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from emberwatch.cases.labels import CaseError
from emberwatch.cases.search import Index, majority
from emberwatch.cases.shipped import ShippedCases
from emberwatch.cases.user import UserMatrices
from emberwatch.descriptors import embedding
from emberwatch.descriptors.descriptor import Descriptor
from emberwatch.descriptors.extractor import Matrix, Vector
from emberwatch.detection.look import Look
from emberwatch.verdicts import Neighbour, Sensitivity, Verdict

Vectors = Mapping[str, Vector]
NEIGHBOURS_SHOWN = 7
USER_SOURCE = "your case"
_LEAST_AGREEMENT = 1.0
# Beyond these log-odds, the shipped cases do not correct the network at any sensitivity.
SURELY_NOT, SURELY = -1.5, 3.0


@dataclass(frozen=True)
class Vote:
    """`kind` is fire or smoke: what the picture is called if `score` is high enough."""

    score: float
    kind: Verdict
    neighbours: tuple[Neighbour, ...]


class Voters(Protocol):
    thresholds: Mapping[Sensitivity, float]

    def vote(self, vectors: Vectors) -> Vote: ...

    def foregone(self, look: Look) -> Vote | None:
        """The outcome, without neighbours, if it is known with no vote."""

    def teach(self, own: UserMatrices) -> None:
        """Replace the user's cases."""


def probability(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)


def log_odds(score: float) -> float:
    return math.log(max(score, 1e-12) / max(1 - score, 1e-12))


class MajorityVoters:
    """The paper's IB1, for any descriptor: the commonest label of 15 wins; a tie alarms."""

    K = 15
    thresholds: Mapping[Sensitivity, float] = {
        Sensitivity.LOW: 0.7,
        Sensitivity.NORMAL: 0.5,
        Sensitivity.HIGH: 0.3,
    }

    def __init__(self, descriptor: Descriptor, shipped: ShippedCases) -> None:
        self._shipped = shipped
        self._index = Index(descriptor, _matrices(shipped, descriptor))
        self._own: tuple[UserMatrices, Index] | None = None

    def teach(self, own: UserMatrices) -> None:
        self._own = own, Index(self._index.descriptor, own.matrices)

    def foregone(self, look: Look) -> None:
        return None

    def vote(self, vectors: Vectors) -> Vote:
        found = [
            _shipped_neighbour(self._shipped, row, distance)
            for row, distance in self._index.nearest(vectors, self.K).pairs()
        ]
        if self._own:
            own, index = self._own
            found += [own_neighbour(own, *pair) for pair in index.nearest(vectors, self.K).pairs()]
        nearest = _nearest_first(found)[: self.K]
        alarms = [neighbour.label for neighbour in nearest if neighbour.label.alarms]
        kind = majority(alarms) if alarms else Verdict.FIRE
        votes_for, votes_against = alarms.count(kind), len(nearest) - len(alarms)
        return Vote(votes_for / (votes_for + votes_against), kind, nearest[:NEIGHBOURS_SHOWN])


@dataclass(frozen=True)
class Calibration:
    """A logistic curve from the vote's margin to a probability, and each level's threshold."""

    slope: float
    intercept: float
    thresholds: Mapping[Sensitivity, float]

    @classmethod
    def of(cls, shipped: ShippedCases) -> "Calibration":
        if not (stored := shipped.meta.get("calibration")):
            raise CaseError(
                f"the case base {shipped.path} is not calibrated: "
                "run `python -m models.calibrate`, or name a descriptor"
            )
        thresholds = {level: stored["thresholds"][level] for level in Sensitivity}
        return cls(stored["slope"], stored["intercept"], thresholds)


class BalancedVoters:
    """The nearest cases of each label vote, weighted by inverse distance.

    The network has learnt its own cases, so few lie near the boundary, and a plain majority
    jumps from all to none across it. Hearing both sides always gives a margin that moves smoothly.
    """

    K = 8
    # Added to each distance, so that no one case outvotes the rest.
    SOFTENING = 0.15

    def __init__(
        self, descriptor: Descriptor, shipped: ShippedCases, calibration: Calibration
    ) -> None:
        self.thresholds = calibration.thresholds
        self._descriptor, self._shipped, self._calibration = descriptor, shipped, calibration
        self._cases = _Shortlister(descriptor, _matrices(shipped, descriptor), _undisputed(shipped))
        self._own: tuple[UserMatrices, _Shortlister] | None = None

    def teach(self, own: UserMatrices) -> None:
        # A `clear` case speaks only for its own scene (see corrections.py): as a voter it would
        # also quieten the real fires that resemble it.
        labels = np.array([case.label if case.label.alarms else "" for case in own.cases], str)
        teaches = any(case.label.alarms for case in own.cases)
        self._own = (own, _Shortlister(self._descriptor, own.matrices, labels)) if teaches else None

    def foregone(self, look: Look) -> Vote | None:
        """The shipped cases side with a network that is sure. The user's may know better."""
        fire, smoke, either = look.odds
        if self._own:
            return None
        # Scores are counted on from the outermost threshold, so that every sensitivity agrees.
        if either < SURELY_NOT:
            edge = log_odds(self.thresholds[Sensitivity.HIGH]) - 1 - SURELY_NOT
        elif fire > SURELY or (smoke > SURELY and fire < SURELY_NOT):
            edge = log_odds(self.thresholds[Sensitivity.LOW]) + 1 - SURELY
        else:
            return None
        kind = Verdict.FIRE if fire > SURELY else Verdict.SMOKE
        return Vote(probability(edge + either), kind, ())

    def vote(self, vectors: Vectors) -> Vote:
        found = [
            _shipped_neighbour(self._shipped, *pair) for pair in self._cases.pairs(vectors, self.K)
        ]
        if self._own:
            own, cases = self._own
            found += [own_neighbour(own, *pair) for pair in cases.pairs(vectors, self.K)]
        nearest = _nearest_first(found)
        fire, smoke = self._weight(nearest, Verdict.FIRE), self._weight(nearest, Verdict.SMOKE)
        alarm = self._weight(nearest, Verdict.FIRE, Verdict.SMOKE)
        margin = math.log(alarm / self._weight(nearest, Verdict.CLEAR))
        score = probability(self._calibration.slope * margin + self._calibration.intercept)
        kind = Verdict.FIRE if fire >= smoke else Verdict.SMOKE
        return Vote(score, kind, nearest[:NEIGHBOURS_SHOWN])

    def _weight(self, nearest_first: Sequence[Neighbour], *labels: Verdict) -> float:
        voters = [each for each in nearest_first if each.label in labels][: self.K]
        return sum(1 / (voter.distance + self.SOFTENING) for voter in voters) or 1e-9


class _Shortlister:
    """Picks each label's nearest cases by the leading term, and measures only those in full."""

    def __init__(
        self, descriptor: Descriptor, matrices: Mapping[str, Matrix], labels: NDArray[np.str_]
    ) -> None:
        self._descriptor, self._matrices = descriptor, matrices
        _, self._leading, distance = descriptor.terms[0]
        self._measure = distance.prepare(matrices[self._leading.name])
        self._groups = [np.flatnonzero(labels == label.value) for label in Verdict]

    def pairs(self, vectors: Vectors, count: int) -> list[tuple[int, float]]:
        leading = self._measure(vectors[self._leading.name])
        rows = np.concatenate(
            [
                group[np.argpartition(leading[group], count)[:count]]
                if len(group) > count
                else group
                for group in self._groups
            ]
        )
        distances = self._descriptor.between(vectors, self._matrices, rows)
        return list(zip(rows.tolist(), distances.tolist(), strict=True))


def _undisputed(shipped: ShippedCases) -> NDArray[np.str_]:
    """The labels, blank where the network doubts its own case: many of those are mislabelled."""
    evidence = embedding.evidence_in(shipped.matrix(embedding.EXTRACTOR.name))
    agreement = np.where(shipped.labels == Verdict.CLEAR.value, -evidence, evidence)
    return np.where(agreement > _LEAST_AGREEMENT, shipped.labels, "")


def own_neighbour(own: UserMatrices, row: int, distance: float) -> Neighbour:
    return Neighbour(own.cases[row].label, distance, USER_SOURCE, own.cases[row].id)


def _shipped_neighbour(shipped: ShippedCases, row: int, distance: float) -> Neighbour:
    return Neighbour(Verdict(shipped.labels[row]), distance, shipped.sources[row])


def _nearest_first(neighbours: Sequence[Neighbour]) -> tuple[Neighbour, ...]:
    return tuple(sorted(neighbours, key=lambda neighbour: neighbour.distance))


def _matrices(shipped: ShippedCases, descriptor: Descriptor) -> dict[str, Matrix]:
    return {extractor.name: shipped.matrix(extractor.name) for extractor in descriptor.extractors}
