"""PHOG: a pyramid of histograms of gradient directions (Bosch, Zisserman and Munoz, 2007)."""

import numpy as np
from numpy.typing import NDArray

from emberwatch.descriptors.extractor import Extractor, Pixels, Vector

BINS = 15
# Cells along each side at the finest of the three levels: 1, 2 and 4.
_CELLS = 4
# Rows are taken in bands of about this many pixels, so that a large photo needs little memory.
_BAND_PIXELS = 1 << 16


def phog(pixels: Pixels) -> Vector:
    """315 values of length 1: the whole picture, its 4 quarters, its 16 cells, row by row.

    A picture with no edge gives zeros.
    """
    cells = _finest_level(pixels)
    quarters = cells.reshape(2, 2, 2, 2, BINS).sum(axis=(1, 3))
    pyramid = np.concatenate([cells.sum(axis=(0, 1)), quarters.ravel(), cells.ravel()])
    # The root keeps one strong straight edge from drowning the others.
    return np.sqrt(pyramid / (pyramid.sum() or 1)).astype(np.float32)


def _finest_level(pixels: Pixels) -> NDArray[np.float64]:
    """Each pixel shares its gradient's strength between the two nearest of 15 directions."""
    height, width = pixels.shape[:2]
    down, across = (np.arange(1, n - 1) * _CELLS // n for n in (height, width))
    size, rows = _CELLS**2 * (BINS + 1), max(1, _BAND_PIXELS // width)
    votes = np.zeros(size)
    for top in range(0, height - 2, rows):
        strength, turns = _gradients(pixels[top : top + rows + 2])
        position = (turns + (turns < 0)) * np.float32(BINS)
        lower = np.minimum(np.floor(position), BINS - 1)
        cell = down[top : top + rows, None] * _CELLS + across
        index = (cell * (BINS + 1) + lower.astype(np.intp)).ravel()
        upper_share = (strength * (position - lower)).ravel()
        votes += np.bincount(index, strength.ravel() - upper_share, size)
        votes += np.bincount(index + 1, upper_share, size)
    cells = votes.reshape(_CELLS, _CELLS, BINS + 1)
    cells[..., 0] += cells[..., BINS]
    return cells[..., :BINS]


def _gradients(pixels: Pixels) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Sobel's strength, and direction in turns, of each inner pixel's most changing colour."""
    planes = pixels.transpose(2, 0, 1).astype(np.float32, order="C")
    sideways, downward = planes[:, :, 2:] - planes[:, :, :-2], planes[:, 2:] - planes[:, :-2]
    xs = sideways[:, :-2] + 2 * sideways[:, 1:-1] + sideways[:, 2:]
    ys = downward[:, :, :-2] + 2 * downward[:, :, 1:-1] + downward[:, :, 2:]
    squares = xs * xs + ys * ys
    square, x, y = squares[0], xs[0], ys[0]
    for colour in (1, 2):
        stronger = squares[colour] > square
        x, y = x + stronger * (xs[colour] - x), y + stronger * (ys[colour] - y)
        square = np.maximum(square, squares[colour])
    return np.sqrt(square), np.arctan2(y, x) / np.float32(2 * np.pi)


def _in_bytes(view: Pixels) -> Vector:
    """Each level holds a third of the whole, so no value passes 0.578, which is stored as 254."""
    return np.asarray(np.rint(phog(view) * 440), np.uint8)


EXTRACTOR = Extractor("PHOG", "1", phog, _in_bytes, typical={"EU": 185, "CB": 2540})
