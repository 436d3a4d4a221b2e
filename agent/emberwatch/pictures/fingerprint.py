"""A perceptual hash: equal, or nearly so, for re-encoded and resized copies of one picture."""

from math import cos, pi
from operator import mul
from statistics import median

from PIL import Image

FEATURELESS = 0
_SIDE = 24
_MAX_DIFFERING_BITS = 8
# Grey levels. A flatter picture's bits would be rounding noise.
_MIN_CONTRAST = 8
_COSINES = [[cos(pi * (x + 0.5) * wave / _SIDE) for x in range(_SIDE)] for wave in range(8)]


def fingerprint(image: Image.Image) -> int:
    """One bit for each of 63 coarse cosine waves, so that it fits an SQLite integer."""
    grey = image.resize((_SIDE, _SIDE), Image.Resampling.BOX).convert("L").tobytes()
    if max(grey) - min(grey) < _MIN_CONTRAST:
        return FEATURELESS
    rows = [grey[start : start + _SIDE] for start in range(0, len(grey), _SIDE)]
    across = [[sum(map(mul, wave, row)) for row in rows] for wave in _COSINES]
    waves = [sum(map(mul, wave, column)) for column in across for wave in _COSINES][1:]
    middle = median(waves)
    return sum(1 << bit for bit, strength in enumerate(waves) if strength > middle)


def fingerprints_match(a: int, b: int) -> bool:
    """Whether two pictures are near-duplicates. Featureless pictures match nothing."""
    return FEATURELESS not in (a, b) and (a ^ b).bit_count() <= _MAX_DIFFERING_BITS
