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
        _check_lengths(vector, table)
        return by_blocks(lambda block: self.formula(vector, block.astype(np.float64)), table, rows)

    def prepare(self, matrix: Matrix) -> Measure:
        """For many queries of one matrix. It agrees with `between` to about 1 part in 10,000."""
        if self.preparer is None or not len(matrix):
            return lambda query, rows=None: self.between(query, matrix, rows)
        quick = self.preparer(self, matrix)

        def measure(query: Vector, rows: Rows = None) -> Distances:
            _check_lengths(query, matrix)
            return quick(query, rows)

        return measure


def _check_lengths(query: Vector, matrix: Matrix) -> None:
    if query.shape != matrix.shape[1:] and len(matrix):
        raise DescriptorError(f"cannot compare {query.size} values with {matrix.shape[1]}")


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
    return zeros_lifted(np.maximum(parts, 0, out=parts))


def zeros_lifted(parts: NDArray[Any]) -> NDArray[Any]:
    parts += (parts == 0) * parts.dtype.type(ZERO_PART)
    return parts


def _row_sums(terms: Matrix) -> Any:
    """Quicker than `sum`, and unlike a matrix product it treats every row alike, to the bit."""
    return np.einsum("ij->i", terms)
