"""MPEG-7 Edge Histogram (EH): the shares of five kinds of edge, globally and by region."""

import math

import numpy as np
from numpy.typing import NDArray

from emberwatch.descriptors.colour import grey
from emberwatch.descriptors.extractor import Extractor, Pixels
from emberwatch.descriptors.mpeg7 import TABLES

SHORTEST_SIDE = 70
BLOCKS_WANTED = 1100
# No block fits across a thinner strip, and enlarging it first could fill the memory.
LONGEST_ASPECT = 1200
WEAKEST_EDGE = 11
NO_EDGE = 5
LEVELS = np.array(TABLES["eh.levels"])
MIDPOINTS = (LEVELS[:, :-1] + LEVELS[:, 1:]) / 2
SEMI_LOCAL_GROUPS = np.array(TABLES["eh.semi_local_groups"])


def edge_histogram(pixels: Pixels) -> NDArray[np.float64]:
    """5 global values (weighted by 5), 16 x 5 local ones and 13 x 5 semi-local ones."""
    local = LEVELS[np.arange(5), edge_codes(pixels)]
    semi_local = local[SEMI_LOCAL_GROUPS].mean(axis=1)
    return np.concatenate([local.sum(axis=0) * 5 / 16, local.ravel(), semi_local.ravel()])


def edge_codes(pixels: Pixels) -> NDArray[np.intp]:
    """3-bit codes: 16 regions x (vertical, horizontal, 45°, 135°, non-directional)."""
    if max(pixels.shape[:2]) > LONGEST_ASPECT * min(pixels.shape[:2]):
        return np.zeros((16, 5), np.intp)
    plane = _enlarged(grey(pixels))
    side = max(2, 2 * (math.isqrt(plane.size // BLOCKS_WANTED) // 2))
    rows, columns = (4 * side * np.arange(length // side) // length for length in plane.shape)
    regions = 4 * rows[:, None] + columns
    kinds = _edge_kinds(_quarter_means(plane, side))
    counts = np.bincount((6 * regions + kinds).ravel(), minlength=96).reshape(16, 6)
    shares = counts[:, :NO_EDGE] / np.maximum(1, counts.sum(axis=1, keepdims=True))
    codes: NDArray[np.intp] = (shares[..., None] > MIDPOINTS).sum(axis=2)
    return codes


def _quarter_means(plane: NDArray[np.uint8], side: int) -> NDArray[np.float64]:
    half = side // 2
    rows, columns = (length // side * 2 for length in plane.shape)
    whole_blocks = plane[: rows * half, : columns * half]
    strips = whole_blocks.reshape(rows, half, columns * half).sum(axis=1, dtype=np.uint32)
    sums: NDArray[np.float64] = strips.reshape(rows, columns, half) @ np.ones(half)
    return sums / (half * half)


def _edge_kinds(means: NDArray[np.float64]) -> NDArray[np.intp]:
    p, q, r, s = means[::2, ::2], means[::2, 1::2], means[1::2, ::2], means[1::2, 1::2]
    root = math.sqrt(2)
    responses = [(p + r) - (q + s), (p + q) - (r + s), root * (p - s), root * (q - r)]
    strengths = np.abs([*responses, 2 * (p - q - r + s)])
    return np.where(strengths.max(axis=0) >= WEAKEST_EDGE, strengths.argmax(axis=0), NO_EDGE)


def _enlarged(plane: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Bilinear, from the top left corner, until the shorter side is long enough."""
    if min(plane.shape) >= SHORTEST_SIDE:
        return plane
    scale = SHORTEST_SIDE / min(plane.shape)
    across = _stretched_rows(plane.T.astype(np.float64), scale).T
    return (_stretched_rows(across, scale) + 0.5).astype(np.uint8)


def _stretched_rows(plane: NDArray[np.float64], scale: float) -> NDArray[np.float64]:
    fraction, whole = np.modf(np.arange(int(len(plane) * scale + 0.5)) / scale)
    above, below = (plane.take(whole.astype(int) + step, axis=0, mode="clip") for step in (0, 1))
    stretched: NDArray[np.float64] = above + fraction[:, None] * (below - above)
    return stretched


EXTRACTOR = Extractor(
    name="EH",
    version="1",
    extract=edge_histogram,
    # Each value is made of 3-bit codes, so half precision loses nothing that matters.
    of_view=lambda view: edge_histogram(view).astype(np.float16),
    typical={"CB": 15, "EU": 1.74, "CH": 0.723, "CA": 58.3, "KU": 12.7, "JF": 22.8},
)
