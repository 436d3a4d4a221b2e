"""Colour arithmetic that several extractors share. It is branch-free, so numpy uses SIMD."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from emberwatch.descriptors.extractor import Pixels

# Few enough that a band's temporaries stay in the processor's cache.
BAND_PIXELS = 64_000
# Colour histograms of every third pixel of the view find neighbours as well as those of all.
VIEW_SAMPLE = np.s_[1::3, 1::3]


class Hexcone(NamedTuple):
    """Per pixel: the largest channel, its lead over the smallest, and the hue.

    The hue runs from 0 to 6 * chroma, so the angle is 60 * hue / chroma degrees.
    """

    value: NDArray[np.int16]
    chroma: NDArray[np.int16]
    hue: NDArray[np.int16]


def hexcone(pixels: Pixels) -> Hexcone:
    red, green, blue = (pixels[..., channel].astype(np.int16) for channel in range(3))
    most = np.maximum(np.maximum(red, green), blue)
    least = np.minimum(np.minimum(red, green), blue)
    chroma = most - least
    # The way round the hexagon from pure red, by the shorter side.
    from_red = chroma - red + green + blue - least
    hue = from_red + (green < blue) * (6 * chroma - 2 * from_red)
    return Hexcone(most, chroma, hue)


def quotient(dividend: NDArray[np.float32], divisor: NDArray[np.int16]) -> NDArray[np.int16]:
    """Floor division, exact at our sizes and far faster than numpy's; 0 over 0 is 0."""
    return np.asarray(dividend / (divisor + (divisor == 0)).astype(np.float32), np.int16)


def histogram(bins: NDArray[np.uint8]) -> NDArray[np.int64]:
    """How often each of 0..255 occurs. Pillow counts bytes without widening them first."""
    return np.array(Image.fromarray(bins.reshape(1, -1)).histogram())


def bands(pixels: Pixels) -> Iterator[Pixels]:
    """The picture from top to bottom, a few whole rows at a time."""
    rows = max(1, BAND_PIXELS // pixels.shape[1])
    return (pixels[top : top + rows] for top in range(0, len(pixels), rows))


def grey(pixels: Pixels) -> NDArray[np.uint8]:
    """The plain mean of the channels, rounded down: MPEG-7's texture extractors use no luma."""
    means = [(b[..., 0].astype(np.uint16) + b[..., 1] + b[..., 2]) // 3 for b in bands(pixels)]
    return np.concatenate(means, dtype=np.uint8, casting="unsafe")


def at_least_8_a_side(pixels: Pixels) -> Pixels:
    """Repeats each pixel 8 times along a side that is too short for an 8 x 8 grid."""
    for axis in (0, 1):
        if pixels.shape[axis] < 8:
            pixels = pixels.repeat(8, axis)
    return pixels
