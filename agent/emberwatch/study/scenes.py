"""Which pictures show the same scene. Were they split over folds, kNN would be flattered."""

import csv
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from emberwatch.descriptors.extractor import Matrix
from emberwatch.study.errors import StudyError

# The cosine between two sketches' edges. Unrelated photos lie near 0, and copies near 1.
ALIKE = 0.55
_ROWS_AT_ONCE = 512


def group_scenes(sketches: Matrix, *known: Sequence[Hashable | None]) -> NDArray[np.intp]:
    """A scene number for each picture.

    Pictures that look alike, mirrored or not, share one; so do those with the same key in any of
    the `known` lists, and, by extension, everything that such links chain together.
    """
    links = np.hstack([*_alike_pairs(sketches), *map(_same_key_pairs, known)])
    graph = coo_array((np.ones(links.shape[1]), links), shape=(len(sketches),) * 2)
    return np.asarray(connected_components(graph, directed=False)[1], np.intp)


def listed_scenes(table: Path, files: Sequence[Path]) -> list[str | None]:
    """Each file's scene in a CSV table, whose paths start from the table's own folder."""
    scenes = {
        (table.parent / row["file"].replace("\\", "/")).resolve(): row["scene"]
        for row in _rows(table)
        if row.get("file") and row.get("scene")
    }
    found = [scenes.get(file.resolve()) for file in files]
    if not any(found):
        raise StudyError(
            f"{table} gives none of these pictures a scene: it needs the columns `file` and "
            "`scene`, with each path starting from its own folder"
        )
    return found


def _rows(table: Path) -> list[dict[str, str]]:
    try:
        lines = table.read_text("utf-8-sig").strip().splitlines() or [""]
    except (OSError, UnicodeError) as error:
        raise StudyError(f"cannot read {table} as a UTF-8 table: {error}") from error
    rows = csv.reader(lines, delimiter=max(",;\t", key=lines[0].count))
    header = [name.strip().lower() for name in next(rows)]
    return [dict(zip(header, map(str.strip, row), strict=False)) for row in rows]


def _alike_pairs(sketches: Matrix) -> Iterable[NDArray[np.intp]]:
    side = round(sketches.shape[1] ** 0.5)
    squares = sketches.reshape(-1, side, side)
    edges = _edges(squares)
    for start in range(0, len(edges), _ROWS_AT_ONCE):
        block = slice(start, start + _ROWS_AT_ONCE)
        later = edges[start:].T
        likeness = np.maximum(edges[block] @ later, _edges(squares[block, :, ::-1]) @ later)
        # A fixed camera's frames are all alike, so keep only enough links to hold each group.
        groups = _first_of_group(likeness > ALIKE)
        yield start + np.stack([np.arange(len(groups)), groups])


def _first_of_group(alike: NDArray[np.bool]) -> NDArray[np.intp]:
    """For each column, the first of those it is joined to. The rows are the first columns."""
    rows, columns = np.nonzero(alike)
    graph = coo_array((np.ones(len(rows), bool), (rows, columns)), shape=(alike.shape[1],) * 2)
    groups = connected_components(graph, directed=False)[1]
    return np.asarray(np.unique(groups, return_index=True)[1][groups], np.intp)


def _edges(squares: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Unit vectors of brightness steps at two scales, damped so that no one edge decides."""
    fine = squares.astype(np.float32)
    coarse = fine[:, ::2, ::2] + fine[:, 1::2, ::2] + fine[:, ::2, 1::2] + fine[:, 1::2, 1::2]
    scales = []
    for grid in (fine, coarse):
        steps = np.hstack([np.diff(grid, axis=axis).reshape(len(grid), -1) for axis in (1, 2)])
        scales.append(
            np.sign(steps) * np.sqrt(np.abs(steps) / (2 * np.abs(steps).sum(1, keepdims=True) + 1))
        )
    return np.hstack(scales)


def _same_key_pairs(keys: Sequence[Hashable | None]) -> NDArray[np.intp]:
    first: dict[Hashable, int] = {}
    firsts = [row if key is None else first.setdefault(key, row) for row, key in enumerate(keys)]
    return np.array([range(len(keys)), firsts], np.intp)
