"""From a map of evidence to the box around its strongest patch."""

import numpy as np
from numpy.typing import NDArray

from emberwatch.verdicts import Box

# A cell belongs to the patch if its probability is this share of the peak's.
_SHARE_OF_PEAK = 0.6
# The network marks the middle of what it sees; this much of the width again makes up the rest.
_MARGIN = 0.1


def box_around_peak(logits: NDArray[np.float32]) -> Box:
    chance = 1 / (1 + np.exp(-logits.clip(-30, 30)))
    patch = np.zeros(logits.shape, bool)
    patch.flat[logits.argmax()] = True
    return box_around(connected(patch, chance >= _SHARE_OF_PEAK * chance.max())).widened(_MARGIN)


def connected(seed: NDArray[np.bool_], allowed: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The allowed cells that can be reached from the seed's, stepping across sides."""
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
