"""Distant smoke, which the photographs lack: columns set behind a real scene's skyline."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from emberwatch.descriptors.extractor import Pixels
from emberwatch.verdicts import Box
from models.training import billows
from models.training.composites import log_uniform
from models.training.drawn import SIDE
from models.training.geometry import Alpha, pasted, resized, window
from models.training.samples import Region, Sample

LANDSCAPES = {"amos", "drone", "forest", "highway", "scenes", "weather"}
# The sources in which what looks like sky is sky.
OUTDOORS = LANDSCAPES | {"daynight", "fogstorm", "houses", "wildlife"}
_SURVEYED_SIDE = 112
_LEAST_SKY, _MOST_SKY = 0.16, 0.9


def sky_depths(pixels: Pixels) -> np.ndarray:
    """For each column, the share of the height down to the first thing that is not sky."""
    small = resized(pixels, _SURVEYED_SIDE, _SURVEYED_SIDE).astype(np.int16)
    red, green, blue = small.transpose(2, 0, 1)
    darkening = (small[:-2] - small[2:]).max(2)
    skylike = (blue > 105) & (blue > red - 35) & (blue > green - 25)
    ends = np.vstack([(darkening > 20) | ~skylike[2:], np.ones(_SURVEYED_SIDE, bool)])
    return (ends.argmax(0) + 2) / _SURVEYED_SIDE


def has_skyline(scene: Sample) -> bool:
    """Open sky over land, with an outline too even to be leaves or a room's clutter."""
    if scene.label != "none" or scene.source not in OUTDOORS:
        return False
    depths = sky_depths(scene.pixels)
    open_sky = (depths > _LEAST_SKY) & (depths < _MOST_SKY)
    return bool(open_sky.mean() > 0.75 and np.abs(np.diff(depths)).mean() < 0.02)


def with_distant_column(scene: Sample, donor: Sample, rng: Generator) -> Sample:
    """`donor` may lend the texture of its smoke. A scene with too little sky stays as it is."""
    depths = sky_depths(scene.pixels)
    x = rng.uniform(0.1, 0.9)
    ground = float(np.median(depths[int((x - 0.04) * len(depths)) : int((x + 0.04) * len(depths))]))
    if not (_LEAST_SKY < ground < _MOST_SKY and _is_land(scene.pixels, x, ground)):
        return scene
    seen, hidden = min(log_uniform(rng, 0.15, 0.6), ground), 0.03 + 0.4 * rng.random() ** 2
    half = min(seen * rng.uniform(0.35, 1), x, 1 - x)
    where = Box(x - half, ground - seen, x + half, min(ground + hidden * seen, 1))
    light, alpha = billows.column(rng)
    if (box := donor.largest_box("smoke")) and rng.random() < 0.4:
        light = 0.6 * light + 0.2 + _texture(donor, box)
    pixels = _coloured(light, window(scene.pixels, where), rng, sooty=rng.random() < 0.4)
    visible = Box(0.2, 0.15, 0.8, seen / (where.y1 - where.y0))
    patch = Sample(pixels, "smoke", "drawn", (Region("smoke", visible),))
    alpha = alpha * _above(depths, where) * rng.uniform(0.75, 1)
    return replace(pasted(scene, patch, where, alpha.astype(np.float32)), label="smoke")


def with_clouds(scene: Sample, rng: Generator) -> Sample:
    """The same puffs afloat, so that being drawn is no sign of smoke."""
    depths = sky_depths(scene.pixels)
    for _ in range(rng.integers(1, 5)):
        width = log_uniform(rng, 0.12, 0.5)
        left, height = rng.uniform(0, 1 - width), width * rng.uniform(0.35, 0.9)
        room = depths[int(left * len(depths)) : int((left + width) * len(depths))].mean() - height
        if room > 0.02:
            top = rng.uniform(0, room - 0.02)
            where = Box(left, top, left + width, top + height)
            light, alpha = billows.cloud(rng)
            pixels = _coloured(light, window(scene.pixels, where), rng, sooty=False)
            alpha = (alpha * _above(depths, where)).astype(np.float32)
            scene = pasted(scene, Sample(pixels, "none", "drawn"), where, alpha)
    return scene


def _is_land(pixels: Pixels, x: float, ground: float) -> bool:
    """Not so the underside of a cloud, below which the sky goes on."""
    sky, below = (
        window(pixels, Box(x - 0.1, top, x + 0.1, top + 0.1))[..., 2].mean()
        for top in (ground - 0.15, ground)
    )
    return bool(below < 0.75 * sky)


def _texture(donor: Sample, box: Box) -> Alpha:
    grey = resized(window(donor.pixels, box.widened(-0.15)), SIDE, SIDE).mean(2)
    grey -= cv2.blur(grey, (25, 25))
    return np.clip(0.2 * (grey - grey.mean()) / (grey.std() + 4), -0.4, 0.4).astype(np.float32)


def _coloured(light: Alpha, behind: Pixels, rng: Generator, sooty: bool) -> Pixels:
    """Shadows take the sky's colour, the more the further away they are."""
    sky, warmth = behind.mean((0, 1)), rng.uniform(-0.01, 0.07)
    # Pale smoke would not show against a pale sky.
    if sooty or sky.min() > 175:
        shadow = sky.mean() * rng.uniform(0.1, 0.55)
        sunlit = shadow + rng.uniform(30, 110)
    else:
        sunlit = rng.uniform(max(sky.mean() + 25, 185), 255)
        shadow = sunlit * rng.uniform(0.35, 0.75)
    colour = (shadow + (sunlit - shadow) * light[..., None]) * [1 + warmth, 1, 1 - warmth]
    haze = rng.uniform(0.05, 0.45) * (1.3 - light[..., None])
    return np.clip(colour + haze * (sky - colour), 0, 255).astype(np.uint8)


def _above(depths: np.ndarray, where: Box) -> Alpha:
    """Which of the pixels in `where` no land hides."""
    outline = cv2.medianBlur(depths.astype(np.float32)[None], 5)[0]
    across = np.linspace(where.x0, where.x1, SIDE) * len(depths)
    ground = np.interp(across, np.arange(len(depths)) + 0.5, outline)
    return np.clip((ground - np.linspace(where.y0, where.y1, SIDE)[:, None]) * 150 + 0.5, 0, 1)
