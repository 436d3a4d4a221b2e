"""The distances from many queries to one matrix, in float32 and, where they can be, as products."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from emberwatch.descriptors.distances import (
    ZERO_PART,
    Distance,
    Distances,
    Measure,
    Rows,
    by_blocks,
    positive_parts,
    zeros_lifted,
)
from emberwatch.descriptors.extractor import Matrix, Vector

# A difference this small beside its terms has lost too many of float32's digits.
CANCELLED = 0.003


def prepare_blocks(distance: Distance, matrix: Matrix) -> Measure:
    """The formula itself, in float32. Small integers stay as they are: less memory to read."""
    table = matrix if matrix.dtype.kind in "iu" else matrix.astype(np.float32, copy=False)

    def measure(query: Vector, rows: Rows = None) -> Distances:
        x = np.asarray(query, np.float32)
        return by_blocks(
            lambda y: distance.formula(x, y.astype(np.float32, copy=False)), table, rows
        )

    return measure


def prepare_euclidean(distance: Distance, matrix: Matrix) -> Measure:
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


def prepare_kullback_leibler(distance: Distance, matrix: Matrix) -> Measure:
    """x·ln x - x·ln y."""
    logs = _logs(_parts_in_use(matrix))

    def measure(query: Vector, rows: Rows = None) -> Distances:
        x = positive_parts(np.asarray(query, np.float32))
        size = float(x @ _logs(x))
        difference = size - _products(logs, x, rows)
        cancelled = np.abs(difference) < CANCELLED * abs(size)
        return _redone(difference, cancelled, distance, query, matrix, rows)

    return measure


def prepare_jeffrey(distance: Distance, matrix: Matrix) -> Measure:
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
    return positive_parts(table) if matrix.min() < 0 else zeros_lifted(table)


def _logs(parts: NDArray[Any]) -> NDArray[Any]:
    ratios: NDArray[Any] = parts / ZERO_PART
    np.log(ratios, out=ratios)
    return ratios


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
