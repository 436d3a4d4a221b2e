"""A perceptual hash: equal, or nearly so, for re-encoded and resized copies of one picture."""

from math import cos, pi, sqrt
from operator import mul
from statistics import median

from PIL import Image, ImageChops, ImageFilter

FEATURELESS = 0
_SIDE = 24
_LAYOUT_BITS = 63
_MAX_DIFFERING_BITS = 8
# Grey levels. A flatter picture's bits would be rounding noise.
_MIN_CONTRAST = 8
_COSINES = [[cos(pi * (x + 0.5) * wave / _SIDE) for x in range(_SIDE)] for wave in range(8)]

_DETAIL_SIDE = 32
_CELLS = _DETAIL_SIDE**2
_STANDS_OUT = [255 * (level >= 2) for level in range(256)]
# Any two fires in the dark have one layout, so in a picture this bare the detail must agree too.
_BARE = _CELLS // 3
_MIN_AGREEMENT = 0.8


def fingerprint(image: Image.Image) -> int:
    """From its lowest bit: the layout, the cells brighter than their neighbours, and the darker."""
    layout = _layout(image)
    return layout and layout | _detail(image) << _LAYOUT_BITS


def _layout(image: Image.Image) -> int:
    """One bit for each of the coarsest cosine waves."""
    grey = image.resize((_SIDE, _SIDE), Image.Resampling.BOX).convert("L").tobytes()
    if max(grey) - min(grey) < _MIN_CONTRAST:
        return FEATURELESS
    rows = [grey[start : start + _SIDE] for start in range(0, len(grey), _SIDE)]
    across = [[sum(map(mul, wave, row)) for row in rows] for wave in _COSINES]
    waves = [sum(map(mul, wave, column)) for column in across for wave in _COSINES][1:]
    middle = median(waves)
    return sum(1 << bit for bit, strength in enumerate(waves) if strength > middle)


def _detail(image: Image.Image) -> int:
    grey = image.convert("L").resize((_DETAIL_SIDE, _DETAIL_SIDE), Image.Resampling.BILINEAR)
    around = grey.filter(ImageFilter.BoxBlur(1))
    darker, brighter = ImageChops.subtract(around, grey), ImageChops.subtract(grey, around)
    cells = [each.point(_STANDS_OUT, "1").tobytes() for each in (darker, brighter)]
    return int.from_bytes(b"".join(cells))


def fingerprints_match(a: int, b: int) -> bool:
    """Whether two pictures are near-duplicates. Featureless pictures match nothing."""
    differing = ((a ^ b) % (1 << _LAYOUT_BITS)).bit_count()
    if FEATURELESS in (a, b) or differing > _MAX_DIFFERING_BITS:
        return False
    return _detail_allows(a >> _LAYOUT_BITS, b >> _LAYOUT_BITS)


def _detail_allows(a: int, b: int) -> bool:
    if min(a.bit_count(), b.bit_count()) >= _BARE:
        return True
    darker, brighter = divmod(b, 1 << _CELLS)
    agreeing = (a & b).bit_count() - (a & (brighter << _CELLS | darker)).bit_count()
    return agreeing > _MIN_AGREEMENT * sqrt(a.bit_count() * b.bit_count())
