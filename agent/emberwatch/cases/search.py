"""Exact k-nearest and range search, and the paper's IB1 vote.

Quick single-precision distances only rule rows out, with room left for their rounding. The few
rows that remain are ranked by the plain formulas, so the answer is that of brute force.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from emberwatch.descriptors.descriptor import Descriptor, Term
from emberwatch.descriptors.distances import Distance, Distances, Measure, Rows, by_blocks
from emberwatch.descriptors.extractor import DescriptorError, Matrix, Vector

Label = TypeVar("Label")

# Ten times the share by which `Distance.prepare` may differ from the formula.
_ROUNDING = 1e-3
# Finishing this many rows per neighbour early gives a tight limit for all the others.
_SCOUTS = 3
_LARGE = 20_000


class Matches(NamedTuple):
    """Row numbers and their distances, nearest first; of two equally near, the earlier row."""

    rows: NDArray[np.intp]
    distances: Distances

    def pairs(self) -> Iterator[tuple[int, float]]:
        return zip(self.rows.tolist(), self.distances.tolist(), strict=True)


class _Stage(NamedTuple):
    """One term of the descriptor, to be measured against the rows still in the running."""

    term: Term
    factor: float
    measure: Measure

    def distances(self, vectors: Mapping[str, Vector], rows: Rows) -> Distances:
        return self.factor * self.measure(vectors[self.term.extractor.name], rows)


class Index:
    """Matrices, by extractor name, searched under one descriptor. Safe to share between threads."""

    def __init__(self, descriptor: Descriptor, matrices: Mapping[str, Matrix]) -> None:
        self.descriptor = descriptor
        self.matrices = {each.name: matrices[each.name] for each in descriptor.extractors}
        [self._count] = {len(matrix) for matrix in self.matrices.values()}
        terms = sorted(zip(descriptor.terms, descriptor.factors, strict=True), key=_turn)
        self._stages = [
            _Stage(term, factor, _measure(term.distance, matrices[term.extractor.name], turn))
            for turn, (term, factor) in enumerate(terms)
        ]

    def __len__(self) -> int:
        return self._count

    def nearest(self, vectors: Mapping[str, Vector], k: int, rows: Rows = None) -> Matches:
        """The `k` nearest rows, or all if there are fewer. `rows` narrows the choice."""
        return self.search(vectors, k=k, rows=rows)

    def within(self, vectors: Mapping[str, Vector], radius: float, rows: Rows = None) -> Matches:
        """Every row at a distance of `radius` or less. `rows` narrows the choice."""
        return self.search(vectors, radius=radius, rows=rows)

    def search(
        self,
        vectors: Mapping[str, Vector],
        k: int | None = None,
        radius: float = np.inf,
        rows: Rows = None,
    ) -> Matches:
        """At most `k` rows, none further than `radius`."""
        if k is not None and k < 1:
            raise DescriptorError(f"the number of neighbours must be 1 or more, not {k}")
        if not len(self):
            return Matches(np.empty(0, np.intp), np.empty(0))
        candidates = self._candidates(vectors, k, radius, rows)
        distances = self.descriptor.between(vectors, self.matrices, candidates)
        order = np.lexsort((candidates, distances))[:k]
        order = order[distances[order] <= radius]
        return Matches(candidates[order], distances[order])

    def _candidates(
        self, vectors: Mapping[str, Vector], k: int | None, limit: float, rows: Rows
    ) -> NDArray[np.intp]:
        """Add the terms one by one, dropping each row whose sum has passed the limit."""
        alive = np.arange(len(self)) if rows is None else np.asarray(rows, np.intp)
        sums, cancelled = np.zeros(len(alive)), 0.0
        for done, stage in enumerate(self._stages, start=1):
            part = stage.distances(vectors, None if rows is None and done == 1 else alive)
            sums += part
            # A negative term makes the sum smaller, and its rounding no smaller.
            cancelled -= 2 * part.min(initial=0)
            later = self._stages[done:]
            if all(each.term.distance.never_negative for each in later):
                if k is not None and k < len(alive):
                    limit = min(limit, _kth_total(vectors, k, alive, sums, later))
                kept = np.flatnonzero(sums <= limit + _ROUNDING * (abs(limit) + cancelled))
                alive, sums = alive[kept], sums[kept]
        return alive


def _turn(weighted: tuple[Term, float]) -> tuple[bool, float, bool]:
    """Terms that can be negative go first, as a partial sum bounds nothing before they are in.

    Then the heaviest, which rules out most; and of two as heavy, the one without logarithms.
    """
    weight, _, distance = weighted[0]
    return distance.never_negative, -weight, distance.name == "JF"


def _measure(distance: Distance, matrix: Matrix, turn: int) -> Measure:
    """Prepared, a matrix can take eight times its memory: too much for a later term."""
    if turn == 0 or len(matrix) < _LARGE:
        return distance.prepare(matrix)
    return lambda query, rows=None: by_blocks(
        lambda block: distance.prepare(block)(query), matrix, rows
    )


def _kth_total(
    vectors: Mapping[str, Vector],
    k: int,
    rows: NDArray[np.intp],
    sums: Distances,
    later: Sequence[_Stage],
) -> float:
    """A whole distance that at least `k` rows are within, found among the most promising."""
    count = min(_SCOUTS * k, len(rows))
    scouts = np.argpartition(sums, count - 1)[:count]
    totals = sums[scouts] + sum(stage.distances(vectors, rows[scouts]) for stage in later)
    return float(np.partition(totals, k - 1)[k - 1])


def majority(labels: Iterable[Label]) -> Label:
    """The commonest of the labels, given nearest first; of two as common, the nearer."""
    [(label, _)] = Counter(labels).most_common(1)
    return label
