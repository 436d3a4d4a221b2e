"""IB1 under cross-validation, and retrieval, from one pass over all pairs of pictures."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from emberwatch.descriptors.descriptor import Descriptor
from emberwatch.descriptors.distances import Distances
from emberwatch.study.dataset import Dataset
from emberwatch.study.metrics import Tally
from emberwatch.study.protocol import Protocol

RECALL_LEVELS = np.arange(1, 51) / 50
_PAIRS_AT_ONCE = 400_000


@dataclass(frozen=True)
class Result:
    """One descriptor's outcome."""

    descriptor: Descriptor
    tally: Tally
    # As the paper words it: one fold is the cases, and all the others are classified.
    trained_on_one_fold: Tally
    auc: float
    # Per picture, the share of its neighbours that are positive.
    votes: NDArray[np.float64] = field(repr=False, compare=False)
    # With a positive picture as the query, the mean precision at each of RECALL_LEVELS.
    precisions: NDArray[np.float64] = field(repr=False, compare=False)

    @property
    def f_measure(self) -> float:
        return self.tally.f_measure

    def as_json(self) -> dict[str, object]:
        return {
            "descriptor": str(self.descriptor),
            "f_measure": self.f_measure,
            "auc": self.auc,
            "precision": self.tally.precision,
            "recall": self.tally.recall,
            "f_measure_trained_on_one_fold": self.trained_on_one_fold.f_measure,
        }


def cross_validate(descriptor: Descriptor, data: Dataset, protocol: Protocol) -> Result:
    votes, usual, literal, precisions = np.empty(len(data.files)), Tally(), Tally(), []
    for queries, keys in _held_out_batches(descriptor, data):
        truth, fold = data.positive[queries], data.folds[queries[0]]
        ranked = _ranked_labels(keys[:, data.folds != fold])
        votes[queries], decided = _vote(ranked, protocol)
        usual += Tally.of(truth, decided)
        precisions.append(_precisions(ranked[truth]))
        for other in set(data.folds.tolist()) - {fold}:
            literal += Tally.of(
                truth, _vote(_ranked_labels(keys[:, data.folds == other]), protocol)[1]
            )
    auc = float(roc_auc_score(data.positive, votes))
    return Result(descriptor, usual, literal, auc, votes, np.vstack(precisions).mean(axis=0))


def _held_out_batches(
    descriptor: Descriptor, data: Dataset
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.int64]]]:
    """Some rows of one fold, each with a sort key for every picture."""
    measure = descriptor.prepare(data.matrices)
    names = [extractor.name for extractor in descriptor.extractors]
    step = max(1, _PAIRS_AT_ONCE // len(data.files))
    for fold in np.unique(data.folds):
        rows = np.flatnonzero(data.folds == fold)
        for queries in np.split(rows, range(step, len(rows), step)):
            distances = [measure({n: data.matrices[n][row] for n in names}) for row in queries]
            yield queries, _sort_keys(distances, data.positive)


def _sort_keys(distances: list[Distances], positive: NDArray[np.bool]) -> NDArray[np.int64]:
    """Distance, row and label in one integer: sorting those is far quicker than an argsort."""
    bits = np.array(distances, np.float32).view(np.int32).astype(np.int64)
    ordered = np.where(bits < 0, -(bits & 0x7FFFFFFF), bits)
    return ordered << 32 | (2 * np.arange(len(positive)) + positive)


def _ranked_labels(keys: NDArray[np.int64]) -> NDArray[np.bool]:
    """Per query, whether each case is positive, nearest first."""
    return (np.sort(keys, axis=1) & 1).astype(bool)


def _vote(
    ranked: NDArray[np.bool], protocol: Protocol
) -> tuple[NDArray[np.float64], NDArray[np.bool]]:
    """The share of positive neighbours, and the majority; on a tie, the nearest decides."""
    shares = ranked[:, : protocol.neighbours(ranked.shape[1])].mean(axis=1)
    return shares, np.where(shares == 0.5, ranked[:, 0], shares > 0.5)


def _precisions(ranked: NDArray[np.bool]) -> NDArray[np.float64]:
    """Per query, the precision on reaching each recall level. All rank the same cases."""
    if not ranked.any():
        return np.empty((0, len(RECALL_LEVELS)))
    ranks = 1 + np.nonzero(ranked)[1].reshape(len(ranked), -1)
    wanted = np.ceil(RECALL_LEVELS * ranks.shape[1] - 1e-9).astype(int)
    return np.asarray(wanted / ranks[:, wanted - 1], np.float64)
