"""MPEG-7 Color Layout (CL): the low frequencies of the picture's 8 x 8 mean colours."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from emberwatch.descriptors.colour import at_least_8_a_side, bands
from emberwatch.descriptors.extractor import Extractor, Pixels
from emberwatch.descriptors.mpeg7 import TABLES

# Rounded to 7 digits as in the reference: exact cosines round some halves the other way.
DCT = np.array(TABLES["cl.dct"])
ZIGZAG = np.array(TABLES["cl.zigzag"])
# The quantisers are piecewise linear: inputs at the corners, then outputs.
LUMA_DC = ([0, 64, 96, 160, 192, 256], [0, 8, 16, 48, 56, 64])
CHROMA_DC = ([64, 96, 112, 144, 160, 188], [0, 8, 16, 48, 56, 63])
AC_SIZE = ([0, 64, 128, 256], [0, 64, 96, 128])


def color_layout(pixels: Pixels, luma_size: int = 6, chroma_size: int = 3) -> NDArray[np.uint8]:
    """The first codes of Y, then of Cb, then of Cr."""
    spectra = np.floor(DCT @ _cell_means(at_least_8_a_side(pixels)) @ DCT.T + 0.499999)
    y, cb, cr = spectra.reshape(3, 64)[:, ZIGZAG]
    codes = [_quantised(y[:1] // 8, LUMA_DC), _ac_codes(np.trunc(y[1:luma_size] / 2))]
    for chroma in (cb, cr):
        codes += [_quantised(chroma[:1] // 8, CHROMA_DC), _ac_codes(chroma[1:chroma_size])]
    return np.concatenate(codes, dtype=np.uint8, casting="unsafe")


def ycbcr(pixels: Pixels) -> tuple[NDArray[np.int32], ...]:
    """The reference's studio-range YCbCr, in integers, which give its values for every colour."""
    red, green, blue = (pixels[..., channel].astype(np.int32) for channel in range(3))
    luma = 299 * red + 587 * green + 114 * blue
    y = (219 * luma + 4_224_000) // 256_000
    # Only this luma lies exactly between two values, where the reference's rounding decides.
    if (tied := luma == 128_000).any():
        y[tied] = (
            219 * ((0.299 * red[tied] + 0.587 * green[tied] + 0.114 * blue[tied]) / 256) + 16.5
        )
    cb = (987 * (1000 * blue - luma) + 257_000_000) // 2_000_000
    cr = (4991 * (1000 * red - luma) + 1_028_000_000) // 8_000_000
    return y, cb, cr


def _cell_means(pixels: Pixels) -> NDArray[np.int64]:
    """Channel x row x column."""
    tops, lefts = (-(-np.arange(9) * side // 8) for side in pixels.shape[:2])
    column_sums = np.zeros((3, 8, pixels.shape[1]), np.int64)
    for row, (top, bottom) in enumerate(pairwise(tops)):
        for band in bands(pixels[top:bottom]):
            column_sums[:, row] += [plane.sum(axis=0, dtype=np.int32) for plane in ycbcr(band)]
    sums = np.add.reduceat(column_sums, lefts[:-1], axis=2)
    return np.asarray(sums // np.outer(np.diff(tops), np.diff(lefts)), np.int64)


def _ac_codes(coefficients: NDArray[np.float64]) -> NDArray[np.float64]:
    clipped = coefficients.clip(-256, 239)
    codes: NDArray[np.float64] = (
        np.sign(clipped) * _quantised(np.abs(clipped), AC_SIZE) + 132
    ) // 8
    return codes


def _quantised(values: NDArray[np.float64], corners: tuple[list[int], ...]) -> NDArray[np.float64]:
    return np.floor(np.interp(values, corners[0], corners[1]))


EXTRACTOR = Extractor(
    name="CL",
    version="1",
    extract=color_layout,
    of_view=color_layout,
    typical={"CB": 78.6, "EU": 30.2, "CH": 19.5, "CA": 2.12, "KU": 32.8, "JF": 53.2},
)
