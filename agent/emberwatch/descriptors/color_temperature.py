"""MPEG-7 Color Temperature (CT): the temperature of the light that the picture suggests."""

import numpy as np
from numpy.typing import NDArray

from emberwatch.descriptors.colour import bands
from emberwatch.descriptors.extractor import Extractor, Pixels
from emberwatch.descriptors.mpeg7 import TABLES

DARKEST = 0.05
ROUNDS = 5
RGB_TO_XYZ = np.array(TABLES["ct.rgb_to_xyz"])
# Robertson's isotemperature lines, from the bluest to the reddest.
KELVIN: list[int] = TABLES["ct.kelvin"]
LINE_U, LINE_V, LINE_SLOPE = (np.array(TABLES[f"ct.{column}"]) for column in ("u", "v", "slope"))
CATEGORY_EDGES = np.array(TABLES["ct.category_edges"])
# The reference holds sRGB's curve to 6 significant digits.
LINEAR = np.array(
    [value / 255 / 12.92 for value in range(11)]
    + [float(f"{((value / 255 + 0.055) / 1.055) ** 2.4:.6g}") for value in range(11, 256)]
)


def color_temperature(pixels: Pixels) -> NDArray[np.uint8]:
    """The category (hot, warm, moderate, cool) and one of its 64 sub-ranges."""
    temperature = kelvin(pixels)
    category = CATEGORY_EDGES[1:-1].searchsorted(temperature, side="right")
    low, high = CATEGORY_EDGES[category : category + 2]
    sub_range = 64 * (1 / low - 1 / temperature) / (1 / low - 1 / high)
    return np.array([category, np.clip(sub_range, 0, 63)]).astype(np.uint8)


def kelvin(pixels: Pixels) -> int:
    """The correlated colour temperature; a dark picture counts as the coolest."""
    light = chromaticity(pixels)
    if light is None:
        return KELVIN[0]
    x, y = light
    u, v = 4 * x / (12 * y - 2 * x + 3), 6 * y / (12 * y - 2 * x + 3)
    return _between_lines(((v - LINE_V) - LINE_SLOPE * (u - LINE_U)) / np.sqrt(1 + LINE_SLOPE**2))


def chromaticity(pixels: Pixels) -> tuple[float, float] | None:
    """The mean (x, y), leaving out dark pixels and those that shine by themselves."""
    xyz, counts = _distinct_colours(pixels)
    counts *= xyz[1] >= DARKEST
    if not (kept := counts.sum()):
        return None
    for _ in range(ROUNDS):
        mean = xyz @ counts / kept
        counts *= (xyz <= 3 * mean[:, None]).all(axis=0)
        before, kept = kept, counts.sum()
        if kept in (0, before):
            break
    return mean[0] / mean.sum(), mean[1] / mean.sum()


def _distinct_colours(pixels: Pixels) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """XYZ (3 x colours) and pixel counts: a photo has far fewer colours than pixels."""
    packed = [
        b[..., 0] * np.uint32(65536) + b[..., 1] * np.uint16(256) + b[..., 2] for b in bands(pixels)
    ]
    colours, counts = np.unique(np.concatenate(packed), return_counts=True)
    linear = LINEAR.take([colours >> 16, colours >> 8 & 255, colours & 255])
    return RGB_TO_XYZ @ linear, counts.astype(np.float64)


def _between_lines(distances: NDArray[np.float64]) -> int:
    """Interpolates between the two lines whose signed distances change sign."""
    if distances[0] < 0 and distances[1] < 0:
        return KELVIN[0]
    crossings = np.flatnonzero(distances[:-1] * distances[1:] <= 0)
    if not crossings.size:
        return KELVIN[-1] if abs(distances[-1]) < abs(distances[0]) else KELVIN[0]
    line = crossings[0]
    fraction = distances[line] / (distances[line] - distances[line + 1])
    return int(1 / (1 / KELVIN[line] + fraction * (1 / KELVIN[line + 1] - 1 / KELVIN[line])))


def _on_one_scale(view: Pixels) -> NDArray[np.uint8]:
    """The sub-range restarts in each category, which would mislead a distance."""
    category, sub_range = color_temperature(view)
    return np.array([64 * category + sub_range], np.uint8)


EXTRACTOR = Extractor(
    name="CT",
    version="1",
    extract=color_temperature,
    of_view=_on_one_scale,
    typical={"CB": 51.7, "EU": 51.7, "CH": 51.7, "CA": 0.221, "KU": 91.2, "JF": 122},
)
