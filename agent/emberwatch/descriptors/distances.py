"""The six evaluation functions of FFireDt, from a query x to each row y of a matrix.

KU and JF take logarithms, so they have one rule for values that are not positive: a value is
read as two, its part above zero and its part below, and a part that is zero counts as
`ZERO_PART`. On positive vectors that leaves the formulas as they are.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from emberwatch.descriptors.extractor import DescriptorError, Matrix, Vector

Distances: TypeAlias = NDArray[np.float64]
Rows: TypeAlias = NDArray[np.integer[Any]] | None
# From a query of n values and a matrix of m x n, both floating-point, to m distances.
Formula: TypeAlias = Callable[[Vector, Matrix], Any]

ZERO_PART = 0.001
VALUES_IN_CACHE = 65_536
# A difference this small beside its terms has lost too many of float32's digits.
CANCELLED = 0.003


class Measure(Protocol):
    """The distances from `query` to every row of a prepared matrix, or to those in `rows`."""

    def __call__(self, query: Vector, rows: Rows = None) -> Distances: ...


@dataclass(frozen=True)
class Distance:
    """A formula, and optionally a quicker way to apply it to one matrix many times."""

    name: str
    formula: Formula
    # Lets a search skip rows that are too far on other terms alone.
    never_negative: bool = False
    preparer: Callable[["Distance", Matrix], Measure] | None = None

    def between(self, query: ArrayLike, matrix: ArrayLike, rows: Rows = None) -> Distances:
        """The formula in float64. `matrix` may be one vector, which gives one distance."""
        vector, table = np.asarray(query, dtype=np.float64), np.atleast_2d(np.asarray(matrix))
        if vector.shape != table.shape[1:] and len(table):
            raise DescriptorError(f"cannot compare {vector.size} values with {table.shape[1]}")
        return by_blocks(lambda block: self.formula(vector, block.astype(np.float64)), table, rows)

    def prepare(self, matrix: Matrix) -> Measure:
        """For many queries of one matrix. It agrees with `between` to about 1 part in 10,000."""
        if self.preparer is None or not len(matrix):
            return lambda query, rows=None: self.between(query, matrix, rows)
        return self.preparer(self, matrix)


def by_blocks(work: Callable[[Matrix], Any], matrix: Matrix, rows: Rows = None) -> Distances:
    """One number per row, a few rows at a time, so that temporaries stay in the cache."""
    results = np.empty(len(matrix if rows is None else rows))
    step = max(1, VALUES_IN_CACHE // max(1, matrix.shape[1]))
    for start in range(0, len(results), step):
        block = slice(start, start + step)
        results[block] = work(matrix[block if rows is None else rows[block]])
    return results


def city_block(x: Vector, y: Matrix) -> Any:
    return _row_sums(np.abs(x - y))


def euclidean(x: Vector, y: Matrix) -> Any:
    return np.sqrt(_row_sums(np.square(x - y)))


def chebyshev(x: Vector, y: Matrix) -> Any:
    return np.abs(x - y).max(axis=1)


def canberra(x: Vector, y: Matrix) -> Any:
    """Two zeros add nothing."""
    size = np.abs(x) + np.abs(y)
    return _row_sums(np.abs(x - y) / (size + (size == 0)))


def kullback_leibler(x: Vector, y: Matrix) -> Any:
    x, y = positive_parts(x), positive_parts(y)
    return _row_sums(x * (np.log(x) - np.log(y)))


def jeffrey(x: Vector, y: Matrix) -> Any:
    x, y = positive_parts(x), positive_parts(y)
    return _row_sums((x - y) * (np.log(x) - np.log(y)))


def positive_parts(values: NDArray[Any]) -> NDArray[Any]:
    """Twice as many values, all positive: the parts above zero, then the parts below."""
    parts = np.concatenate([values, -values], axis=-1)
    return _zeros_lifted(np.maximum(parts, 0, out=parts))


def _zeros_lifted(parts: NDArray[Any]) -> NDArray[Any]:
    parts += (parts == 0) * parts.dtype.type(ZERO_PART)
    return parts


def _row_sums(terms: Matrix) -> Any:
    """Quicker than `sum`, and unlike a matrix product it treats every row alike, to the bit."""
    return np.einsum("ij->i", terms)


def _prepare_blocks(distance: Distance, matrix: Matrix) -> Measure:
    """The formula itself, in float32. Small integers stay as they are: less memory to read."""
    table = matrix if matrix.dtype.kind in "iu" else matrix.astype(np.float32, copy=False)

    def measure(query: Vector, rows: Rows = None) -> Distances:
        x = np.asarray(query, np.float32)
        return by_blocks(
            lambda y: distance.formula(x, y.astype(np.float32, copy=False)), table, rows
        )

    return measure


def _prepare_euclidean(distance: Distance, matrix: Matrix) -> Measure:
    """|x - y|² = |x|² + |y|² - 2 x·y."""
    table = matrix.astype(np.float32, copy=False)
    squares = np.vecdot(table, table).astype(np.float64)

    def measure(query: Vector, rows: Rows = None) -> Distances:
        x = np.asarray(query, np.float32)
        size = _chosen(squares, rows) + x @ x
        difference = size - _products(table, 2 * x, rows)
        cancelled = difference < CANCELLED * size
        return _redone(np.sqrt(np.abs(difference)), cancelled, distance, query, matrix, rows)

    return measure


def _prepare_kullback_leibler(distance: Distance, matrix: Matrix) -> Measure:
    """x·ln x - x·ln y."""
    logs = _logs(_parts_in_use(matrix))

    def measure(query: Vector, rows: Rows = None) -> Distances:
        x = positive_parts(np.asarray(query, np.float32))
        size = float(x @ _logs(x))
        difference = size - _products(logs, x, rows)
        cancelled = np.abs(difference) < CANCELLED * abs(size)
        return _redone(difference, cancelled, distance, query, matrix, rows)

    return measure


def _prepare_jeffrey(distance: Distance, matrix: Matrix) -> Measure:
    """x·ln x + y·ln y - x·ln y - y·ln x."""
    parts = _parts_in_use(matrix)
    logs = _logs(parts)
    parts -= ZERO_PART
    own = np.vecdot(parts, logs).astype(np.float64)

    def measure(query: Vector, rows: Rows = None) -> Distances:
        x = positive_parts(np.asarray(query, np.float32))
        x_logs, x = _logs(x), x - ZERO_PART
        size = _chosen(own, rows) + x @ x_logs
        difference = size - _products(logs, x, rows) - _products(parts, x_logs, rows)
        return _redone(difference, difference < CANCELLED * size, distance, query, matrix, rows)

    return measure


def _parts_in_use(matrix: Matrix) -> Matrix:
    """`positive_parts`, less the second half where no value is negative.

    Measured from ZERO_PART, as the products are, that half would be all zeros.
    """
    table = matrix.astype(np.float32)
    return positive_parts(table) if matrix.min() < 0 else _zeros_lifted(table)


def _logs(parts: NDArray[Any]) -> NDArray[Any]:
    ratios: NDArray[Any] = parts / ZERO_PART
    return np.log(ratios, out=ratios)


def _products(table: Matrix, query: Vector, rows: Rows) -> Distances:
    vector = query[: table.shape[1]]
    # Picking rows out costs several times as much as multiplying them where they lie.
    if rows is not None and 4 * len(rows) < len(table):
        return by_blocks(lambda block: block @ vector, table, rows)
    return _chosen(table @ vector, rows).astype(np.float64)


def _chosen(values: NDArray[Any], rows: Rows) -> NDArray[Any]:
    return values if rows is None else values[rows]


def _redone(
    distances: Distances,
    cancelled: NDArray[np.bool],
    distance: Distance,
    query: Vector,
    matrix: Matrix,
    rows: Rows,
) -> Distances:
    """Where large products cancelled, little but rounding is left: use the formula there."""
    places = np.flatnonzero(cancelled)
    if places.size:
        distances[places] = distance.between(
            query, matrix, places if rows is None else rows[places]
        )
    return distances


DISTANCES = (
    Distance("CB", city_block, never_negative=True, preparer=_prepare_blocks),
    Distance("EU", euclidean, never_negative=True, preparer=_prepare_euclidean),
    Distance("CH", chebyshev, never_negative=True, preparer=_prepare_blocks),
    Distance("CA", canberra, never_negative=True, preparer=_prepare_blocks),
    Distance("KU", kullback_leibler, preparer=_prepare_kullback_leibler),
    Distance("JF", jeffrey, never_negative=True, preparer=_prepare_jeffrey),
)
