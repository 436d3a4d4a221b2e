"""MPEG-7 Scalable Color (SC): the Haar transform of a 256-bin HSV histogram."""

import numpy as np
from numpy.typing import NDArray

from emberwatch.descriptors.colour import VIEW_SAMPLE, bands, hexcone, histogram, quotient
from emberwatch.descriptors.extractor import Extractor, Pixels
from emberwatch.descriptors.mpeg7 import TABLES

FOUR_BIT_BOUNDS = np.array(TABLES["sc.four_bit_lower_bounds"])
OFFSET = np.array(TABLES["sc.offset"])
BITS = np.array(TABLES["sc.bits"])
LIMIT = 2 ** (BITS - 1) - 1


def _haar_matrix() -> NDArray[np.float32]:
    """All rounds of sums and differences, and the final reordering, as one product."""
    matrix = np.eye(256, dtype=np.float32)
    for a, b in TABLES["sc.haar_pairs"]:
        matrix[a], matrix[b] = matrix[a] + matrix[b], matrix[b] - matrix[a]
    return matrix[np.array(TABLES["sc.order"], np.intp)]


HAAR = _haar_matrix()


def scalable_color(pixels: Pixels, size: int = 256, dropped_planes: int = 0) -> NDArray[np.int16]:
    """The first `size` coefficients, less their `dropped_planes` lowest bits."""
    counts = histogram(np.concatenate([hsv_bins(band) for band in bands(pixels)]))
    eleven_bits = np.floor(2047 * counts / (pixels.size // 3) + 0.49999)
    four_bits = FOUR_BIT_BOUNDS.searchsorted(eleven_bits, side="right").astype(np.float32)
    coefficients: NDArray[np.int16] = (HAAR @ four_bits - OFFSET).clip(-LIMIT, LIMIT).astype("i2")
    return (_coarsened(coefficients, dropped_planes) if dropped_planes else coefficients)[:size]


def hsv_bins(pixels: Pixels) -> NDArray[np.uint8]:
    """4 values x 4 saturations x 16 hues."""
    value, chroma, hue = hexcone(pixels)
    # The reference scales to 255, not 256, and puts an exact red in the last hue.
    saturation_bin = quotient(chroma * np.float32(255 / 64), value)
    hue_bin = quotient(hue * np.float32(85 / 32), chroma)
    exact_red = (hue == 0) & (chroma > 0)
    return np.asarray(
        (value & 192) + 16 * saturation_bin + hue_bin + exact_red * np.uint8(15), "u1"
    )


def _coarsened(coefficients: NDArray[np.int16], planes: int) -> NDArray[np.int16]:
    shortened = np.sign(coefficients) * (np.abs(coefficients) >> planes)
    return np.where(BITS - planes >= 2, shortened, coefficients >= 0).astype(np.int16)


EXTRACTOR = Extractor(
    name="SC",
    version="1",
    extract=scalable_color,
    of_view=lambda view: scalable_color(view[VIEW_SAMPLE]),
    typical={"CB": 816, "EU": 178, "CH": 118, "CA": 110, "KU": 2870, "JF": 5740},
)
