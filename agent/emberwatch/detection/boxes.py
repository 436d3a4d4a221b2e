"""From a map of evidence to the box around its strongest patch."""

import numpy as np
from numpy.typing import NDArray

from emberwatch.verdicts import Box

# A cell belongs to the patch if its probability is this share of the peak's.
_SHARE_OF_PEAK = 0.85
# The network marks the middle of what it sees; this much of the width again makes up the rest.
_MARGIN = 0.1
# A box whose middle is this much weaker than the peak (log-odds) spans a gap between flames.
_HOLLOW = 1.5


def box_around_peak(logits: NDArray[np.float32]) -> Box:
    chance = 1 / (1 + np.exp(-logits.clip(-30, 30)))
    box = box_around(connected(int(logits.argmax()), chance >= _SHARE_OF_PEAK * chance.max()))
    x, y = np.multiply(box.centre, logits.shape[::-1])
    middle = logits[int(y - 0.25) : int(y + 0.25) + 1, int(x - 0.25) : int(x + 0.25) + 1]
    if middle.mean() >= logits.max() - _HOLLOW:
        return box.widened(_MARGIN)
    return _centred_on(box, *_peak(logits))


def _peak(logits: NDArray[np.float32]) -> tuple[float, float]:
    """The strongest point, as (x, y) fractions, placed finely by the cells around it."""
    rows, columns = map(np.arange, logits.shape)
    row, column = divmod(int(logits.argmax()), len(columns))
    weights = np.exp(logits - logits.max()) * np.outer(
        abs(rows - row) <= 1, abs(columns - column) <= 1
    )
    weights /= weights.sum()
    x, y = weights.sum(0) @ (columns + 0.5), weights.sum(1) @ (rows + 0.5)
    return float(x / len(columns)), float(y / len(rows))


def _centred_on(box: Box, x: float, y: float) -> Box:
    across = min((box.x1 - box.x0) * (0.5 + _MARGIN), x, 1 - x)
    down = min((box.y1 - box.y0) * (0.5 + _MARGIN), y, 1 - y)
    return Box(x - across, y - down, x + across, y + down)


def connected(start: int, allowed: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The allowed cells that can be reached from flat index `start`, stepping across sides."""
    seed = np.zeros_like(allowed)
    seed.flat[start] = True
    while True:
        grown = with_neighbours(seed) & allowed
        if np.array_equal(grown, seed):
            return grown
        seed = grown


def with_neighbours(cells: NDArray[np.bool_]) -> NDArray[np.bool_]:
    grown = cells.copy()
    grown[1:] |= cells[:-1]
    grown[:-1] |= cells[1:]
    grown[:, 1:] |= cells[:, :-1]
    grown[:, :-1] |= cells[:, 1:]
    return grown


def box_around(cells: NDArray[np.bool_]) -> Box:
    rows, columns = (indices.tolist() for indices in np.nonzero(cells))
    height, width = cells.shape
    return Box(
        min(columns) / width,
        min(rows) / height,
        (max(columns) + 1) / width,
        (max(rows) + 1) / height,
    )
