"""MPEG-7 Texture Browsing (TB): how regular a texture is, its directions and its coarseness."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from emberwatch.descriptors.colour import grey
from emberwatch.descriptors.extractor import DescriptorError, Extractor, Pixels
from emberwatch.descriptors.gabor import ORIENTATIONS, REACH, SCALES, GaborBank
from emberwatch.descriptors.periodicity import periodicity

# One scale's six maps take 48 bytes a pixel.
MOST_PIXELS = 26_000_000
# From this width on the reference finds nothing periodic, whatever the picture.
TOO_WIDE_TO_REPEAT = 410
# The most credit that each regularity from 0 to 3 stands for.
REGULARITY_BOUNDS = (0, 5.1, 10.1, 19.9)


class Texture(NamedTuple):
    """Directions are 1 to 6 for 0° to 150°, or 0; scales are 1 (coarsest) to 4, or -1."""

    credit: float = 0
    direction1: int = 0
    scale1: int = -1
    direction2: int = 0
    scale2: int = -1


def texture_browsing(pixels: Pixels) -> NDArray[np.int8]:
    """Regularity (0 to 4), direction, scale, second direction, second scale."""
    texture = analyse_texture(pixels)
    return np.array([bisect_left(REGULARITY_BOUNDS, texture.credit), *texture[1:]], np.int8)


def analyse_texture(pixels: Pixels) -> Texture:
    if pixels.size // 3 > MOST_PIXELS:
        raise DescriptorError(f"TB takes pictures of up to {MOST_PIXELS / 1e6:g} megapixels")
    plane = grey(pixels)
    if min(plane.shape) < REACH or plane.min() == plane.max():
        return Texture()
    bank = GaborBank(plane)
    peaks, stretched = zip(*(_summary(bank.magnitudes(s)) for s in range(SCALES)), strict=True)
    first, second = _directions(peaks)
    if plane.shape[1] >= TOO_WIDE_TO_REPEAT:
        return Texture(direction1=first, direction2=second)
    maps = np.dstack([one for of_scale in stretched for one in of_scale])
    angle = 30 * max(0, first - 1)
    along, across = (periodicity(maps, a) for a in (angle, angle + (90 if angle <= 90 else -90)))
    return Texture(round(along.credit + across.credit, 1), first, along.scale, second, across.scale)


def _summary(maps: NDArray[np.float64]) -> tuple[dict[int, float], list[NDArray[np.uint8]]]:
    """All that is needed of one scale's maps, so that only one scale is in memory at a time."""
    wanted = maps.shape[2] < TOO_WIDE_TO_REPEAT
    return _strongest_orientations(maps), [_stretched(one) for one in maps if wanted]


def _strongest_orientations(maps: NDArray[np.float64]) -> dict[int, float]:
    """The two highest peaks in the count of strong responses, each with its contrast."""
    mean = maps.mean()
    deviation = np.sqrt(max(0, np.vdot(maps, maps) / maps.size - mean**2))
    counts = [np.count_nonzero(one > mean + deviation) for one in maps]
    contrasts = {}
    for orientation, count in enumerate(counts):
        beside = [counts[o] for o in (orientation - 1, orientation + 1) if 0 <= o < ORIENTATIONS]
        # An end of the range must beat its one neighbour outright.
        if count > max(beside) or (count == max(beside) and len(beside) == 2):
            contrasts[orientation] = float(count - np.mean(beside))
    highest = sorted(contrasts, key=lambda o: (counts[o], o), reverse=True)[:2]
    return {orientation: contrasts[orientation] for orientation in highest}


def _directions(peaks: tuple[dict[int, float], ...]) -> tuple[int, int]:
    """The two best orientations among those that peak at two adjacent scales."""
    scores: dict[int, float] = {}
    for scale, of_scale in enumerate(peaks):
        adjacent = [peaks[s] for s in (scale - 1, scale + 1) if 0 <= s < SCALES]
        for orientation, contrast in of_scale.items():
            if any(orientation in other for other in adjacent):
                scores[orientation] = max(contrast, scores.get(orientation, 0))
    # Equal scores name the same direction twice, as in the reference.
    ranked = sorted(scores.values(), reverse=True)
    directions = [1 + next(o for o in scores if scores[o] == score) for score in ranked] + [0, 0]
    return directions[0], directions[1]


def _stretched(magnitudes: NDArray[np.float64]) -> NDArray[np.uint8]:
    low, high = magnitudes.min(), magnitudes.max()
    return np.asarray((magnitudes - low) / (high - low or 1) * 255, dtype=np.uint8)


def _of_halved_view(view: Pixels) -> NDArray[np.uint8]:
    halved = np.asarray(Image.fromarray(view).reduce(2))
    return texture_browsing(halved).clip(min=0).astype(np.uint8)


EXTRACTOR = Extractor(
    name="TB",
    version="1",
    extract=texture_browsing,
    of_view=_of_halved_view,
    typical={"CB": 6.62, "EU": 3.9, "CH": 2.97, "CA": 1.4, "KU": 6.57, "JF": 11.8},
)
