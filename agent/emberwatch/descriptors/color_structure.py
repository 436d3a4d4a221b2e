"""MPEG-7 Color Structure (CS): for each colour, the share of 8 x 8 windows that hold it."""

import numpy as np
from numpy.typing import NDArray

from emberwatch.descriptors.colour import (
    VIEW_SAMPLE,
    at_least_8_a_side,
    bands,
    hexcone,
    histogram,
    quotient,
)
from emberwatch.descriptors.extractor import Extractor, Pixels
from emberwatch.descriptors.mpeg7 import TABLES

MOST_PIXELS = 131_072
# A row is cut into 64-bit words that overlap by 7 pixels, so each window lies within one word.
WINDOWS_PER_WORD = 57
WORDS_IN_CACHE = 24_000
NIBBLES = np.arange(16, dtype=np.uint8)[:, None]

EDGES = np.array(TABLES["cs.amplitude_edges"])
LEVELS = np.array(TABLES["cs.amplitude_levels"])
FIRST_LEVEL = LEVELS.cumsum() - LEVELS
LEVELS_PER_SHARE = LEVELS / np.diff(EDGES)


def _hmmd_tables() -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """The two parts of a bin: by (chroma, sum), and by (chroma, hue in whole degrees)."""
    spaces = TABLES["cs.subspaces"]
    rows = zip(*map(spaces.get, ("diff_low", "hue_levels", "sum_levels", "first_bin")), strict=True)
    by_sum, by_hue = np.empty((256, 256), np.uint8), np.empty((256, 361), np.uint8)
    for low, hues, sums, first in rows:
        by_sum[low:] = first + ((2 * np.arange(256) - low) * sums // (510 - 2 * low)).clip(
            0, sums - 1
        )
        by_hue[low:] = np.arange(361) % 360 * hues // 360 * sums
    return by_sum, by_hue


BY_SUM, BY_HUE = _hmmd_tables()


def color_structure(pixels: Pixels, size: int = 256) -> NDArray[np.uint8]:
    """Amplitude codes for 256, 128, 64 or 32 colours."""
    sample = at_least_8_a_side(_subsampled(pixels))
    bins = np.concatenate([hmmd_bins(band) for band in bands(sample)])
    counts = windows_holding(bins)
    if size != 256:
        counts = np.bincount(TABLES["cs.merge_from_256"][str(size)], counts, size).astype(float)
    return _amplitude_codes(counts / ((bins.shape[0] - 7) * (bins.shape[1] - 7)))


def hmmd_bins(pixels: Pixels) -> NDArray[np.uint8]:
    value, chroma, hue = hexcone(pixels)
    degrees = quotient(hue * np.float32(120) + chroma, 2 * chroma)
    row = chroma.astype(np.int32)
    return BY_SUM.take(256 * row + (value - (chroma >> 1))) + BY_HUE.take(361 * row + degrees)


def windows_holding(bins: NDArray[np.uint8]) -> NDArray[np.float64]:
    """For each of 256 colours, the number of 8 x 8 windows with a pixel of it.

    Each colour present becomes a bitmap, which is smeared over 8 rows and 8 columns; the bits
    then set are its windows.
    """
    present = np.flatnonzero(histogram(bins))
    strips, inside = _word_strips(bins.T if bins.shape[0] > bins.shape[1] else bins)
    high, low = (_bitmaps(nibble.ravel() == NIBBLES) for nibble in (strips >> 4, strips & 15))
    counts = np.zeros(256)
    group = max(1, WORDS_IN_CACHE // len(inside))
    for start in range(0, len(present), group):
        colours = present[start : start + group]
        bitmaps = high[colours >> 4] & low[colours & 15]
        _smear(bitmaps.ravel(), words_per_row=strips.shape[1])
        bitmaps &= inside
        counts[colours] = np.bitwise_count(bitmaps).sum(axis=1, dtype=np.uint32)
    return counts


def _subsampled(pixels: Pixels) -> Pixels:
    height, width, _ = pixels.shape
    step = 1
    while height * width >= MOST_PIXELS * step * step:
        step *= 2
    return pixels[: max(1, height - step + 1) : step, : max(1, width - step + 1) : step]


def _word_strips(bins: NDArray[np.uint8]) -> tuple[NDArray[np.uint8], NDArray[np.uint64]]:
    """The bins as rows x words x 64, and a bitmap of the places where a window starts."""
    height, width = bins.shape
    columns = np.arange(0, width - 7, WINDOWS_PER_WORD)[:, None] + np.arange(64)
    inside = np.zeros((height, len(columns)), np.uint64)
    inside[:-7] = _bitmaps((columns < width - 7) & (np.arange(64) < WINDOWS_PER_WORD)).T
    return bins.take(columns, axis=1, mode="clip"), inside.ravel()


def _bitmaps(flags: NDArray[np.bool]) -> NDArray[np.uint64]:
    return np.packbits(flags, axis=1, bitorder="little").view("<u8")


def _smear(words: NDArray[np.uint64], words_per_row: int) -> None:
    """Sets each bit that has a set bit within the 8 x 8 square that starts at it."""
    for shift in (1, 2, 4):
        across = words >> np.uint64(shift)
        across |= words
        below = shift * words_per_row
        np.bitwise_or(across[:-below], across[below:], out=words[:-below])
        words[-below:] = across[-below:]


def _amplitude_codes(shares: NDArray[np.float64]) -> NDArray[np.uint8]:
    interval = EDGES[:-1].searchsorted(shares, side="right") - 1
    codes = FIRST_LEVEL[interval] + (shares - EDGES[interval]) * LEVELS_PER_SHARE[interval]
    return np.asarray(np.minimum(codes, 255), dtype=np.uint8)


EXTRACTOR = Extractor(
    name="CS",
    version="1",
    extract=color_structure,
    of_view=lambda view: color_structure(view[VIEW_SAMPLE]),
    typical={"CB": 5050, "EU": 612, "CH": 165, "CA": 90.1, "KU": 19200, "JF": 38400},
)
