"""Cuts a large picture into overlapping parts, in which a small fire is no longer small."""

from math import ceil, sqrt

from emberwatch.verdicts import Box

# Smaller pictures hold little detail that the first look has not seen.
LARGE_PIXELS = 700_000
# The shorter side to decode, so that a tile is at least as large as the network's view.
DECODED_SIDE = 720
# A fire of 0.2% of the picture fills 2% of a tile, and fits whole in the overlap.
_TILE_AREA = 0.1
_OVERLAP = 0.14
_MOST_ALONG_A_SIDE = 24


def is_large(size: tuple[int, int]) -> bool:
    return size[0] * size[1] >= LARGE_PIXELS


def tiles_of(size: tuple[int, int]) -> list[Box]:
    """Square tiles that cover a picture of this (width, height)."""
    width, height = size
    side = min(sqrt(_TILE_AREA * width * height), width, height)
    return [
        Box(x0, y0, x1, y1) for y0, y1 in _spans(side / height) for x0, x1 in _spans(side / width)
    ]


def _spans(length: float) -> list[tuple[float, float]]:
    length = max(length, 1 / _MOST_ALONG_A_SIDE)
    steps = ceil((1 - length) / (length * (1 - _OVERLAP)) - 1e-9)
    starts = [(1 - length) * step / max(steps, 1) for step in range(steps + 1)]
    return [(start, min(start + length, 1.0)) for start in starts]
