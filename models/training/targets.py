"""What the networks should say of a view: per picture and per cell, NaN where unknown."""

import numpy as np
from numpy.typing import NDArray

from emberwatch.pictures.picture import VIEW_SIDE
from models.training.samples import KINDS, Known, Sample

CELLS = VIEW_SIDE // 16
CENTRES = (np.arange(CELLS) + 0.5) / CELLS
SMALLEST_VISIBLE_AREA = 0.0005


def targets(sample: Sample) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Returns (fire, smoke, either) for the picture, and (2, CELLS, CELLS) for its cells."""
    present, possible = np.zeros(2, bool), np.zeros(2, bool)
    inside, near = np.zeros((2, 2, CELLS, CELLS), bool)
    for region in sample.regions:
        kind, box = KINDS.index(region.kind), region.box
        (x, y), width, height = box.centre, box.x1 - box.x0, box.y1 - box.y0
        across, down = np.abs(CENTRES - x), np.abs(CENTRES - y)[:, None]
        possible[kind] = True
        near[kind] |= (across < width / 2 + 0.5 / CELLS) & (down < height / 2 + 0.5 / CELLS)
        if region.known is not Known.MAYBE and box.area >= SMALLEST_VISIBLE_AREA:
            present[kind] = True
            if region.known is Known.BOXED:
                # Boxes are loose, so only their middle is sure to hold the evidence.
                reach_x, reach_y = (max(0.3 * side, 0.5 / CELLS) for side in (width, height))
                inside[kind] |= (across <= reach_x) & (down <= reach_y)
    present, possible = np.append(present, present.any()), np.append(possible, possible.any())
    return _three_valued(present, possible), _three_valued(inside, near)


def _three_valued(sure: NDArray[np.bool_], possible: NDArray[np.bool_]) -> NDArray[np.float32]:
    return np.where(sure, 1, np.where(possible, np.nan, 0)).astype(np.float32)
