"""The filter bank of Texture Browsing: 4 scales x 6 orientations of Gabor filters."""

from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SCALES = 4
ORIENTATIONS = 6
REACH = 40
OFFSETS = np.arange(-REACH, REACH + 1)
# Transform lengths with small factors. A longer side is cut into tiles, which stay in the cache.
FFT_LENGTHS = (128, 160, 192, 224, 256, 288, 320, 336, 384, 432, 480, 512)


class Filters(NamedTuple):
    """One scale's kernels: each is a column times a row, less a constant that zeroes its mean."""

    down: NDArray[np.complex128]
    across: NDArray[np.complex128]
    constants: NDArray[np.float64]


class GaborBank:
    """The responses of one grey picture, mirrored at its borders."""

    def __init__(self, plane: NDArray[np.uint8]) -> None:
        self._shape = plane.shape
        self._padded = np.pad(plane, REACH, mode="symmetric")

    def magnitudes(self, scale: int) -> NDArray[np.float64]:
        """Orientation x height x width; scale 0 has the lowest frequency."""
        maps = np.empty((ORIENTATIONS, *self._shape))
        for rows, columns in product(*map(_tiles, self._shape)):
            tile = self._padded[
                rows.start : rows.stop + 2 * REACH, columns.start : columns.stop + 2 * REACH
            ]
            _filter_tile(tile, _filters(scale), out=maps[:, rows, columns])
        return maps


def _tiles(length: int) -> list[slice]:
    count = -(-length // (FFT_LENGTHS[-1] - 2 * REACH))
    return [slice(length * tile // count, length * (tile + 1) // count) for tile in range(count)]


@lru_cache(SCALES)
def _filters(scale: int) -> Filters:
    size = 2 ** (SCALES - 1 - scale)
    sigma, frequency = 1.5 * size, 0.4 / size
    angles = np.arange(ORIENTATIONS)[:, None] * np.pi / ORIENTATIONS
    bell = np.exp(-(OFFSETS**2) / (2 * sigma**2))
    phase = 2j * np.pi * frequency * OFFSETS
    down = size / (2 * np.pi * sigma**2) * bell * np.exp(phase * np.cos(angles))
    across = bell * np.exp(phase * np.sin(angles))
    return Filters(down, across, (down.mean(axis=1) * across.mean(axis=1)).real)


def _filter_tile(tile: NDArray[np.uint8], filters: Filters, out: NDArray[np.float64]) -> None:
    height, width = (next(n for n in FFT_LENGTHS if n >= side) for side in tile.shape)
    rows, columns = (slice(2 * REACH, side) for side in tile.shape)
    down, across = np.fft.fft(filters.down, height), np.fft.fft(filters.across, width)
    row_spectra, box_sums = np.fft.fft(tile, width), _box_sums(tile)
    # Mirror-image orientations have the same row kernel, so they share half of the work.
    for alike in ((0,), (1, 5), (2, 4), (3,)):
        filtered_rows = np.fft.ifft(row_spectra * across[alike[0]])[:, columns]
        column_spectra = np.fft.fft(np.ascontiguousarray(filtered_rows.T), height)
        for orientation in alike:
            response = np.fft.ifft(column_spectra * down[orientation])[:, rows]
            response.real -= filters.constants[orientation] * box_sums.T
            out[orientation] = np.abs(response).T


def _box_sums(tile: NDArray[np.uint8]) -> NDArray[np.int32]:
    """The sum under the kernel at each place."""
    side = len(OFFSETS)
    total = np.pad(tile, (1, 0)).cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32)
    strips: NDArray[np.int32] = total[side:] - total[:-side]
    return strips[:, side:] - strips[:, :-side]
