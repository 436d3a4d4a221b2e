"""Small flames and plumes set into ordinary scenes, and decoys with the same seams."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from emberwatch.descriptors.extractor import Pixels
from emberwatch.verdicts import Box
from models.training import drawn
from models.training.geometry import (
    Alpha,
    cropped,
    feathered,
    pasted,
    random_box,
    resized,
    window,
)
from models.training.samples import Region, Sample


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _flame_matte(pixels: Pixels) -> Alpha:
    red, _, blue = cv2.split(resized(pixels, 48, 48).astype(np.float32))
    warm = np.clip(np.maximum(red - blue, (red - 225) * 3) / 60, 0, 1)
    flame = np.clip((red - 110) / 90, 0, 1) * warm
    return np.clip(flame + 0.6 * cv2.blur(flame, (7, 7)), 0, 1) * feathered(0.08)


def _blended_in(patch: Sample, scene: Sample, where: Box) -> Sample:
    """The patch, shifted so that its rim has the colour of the scene under it."""
    small = resized(patch.pixels, 16, 16)
    rim = np.concatenate([small[0], small[-1], small[:, 0], small[:, -1]]).mean(0)
    shift = 0.7 * (window(scene.pixels, where).mean((0, 1)) - rim)
    shift = 0.7 * shift.mean() + 0.3 * shift
    return patch.with_pixels(cv2.add(patch.pixels, (*shift.tolist(), 0)))


def with_cut_out(scene: Sample, donor: Sample, rng: Generator) -> Sample:
    """The donor's largest flame or plume, or any part of a plain donor, set small in the scene."""
    if box := donor.largest_box(donor.label):
        crop = box.widened(rng.uniform(0.05, 0.4))
    else:
        crop = random_box(rng, rng.uniform(0.8, 1) if donor.regions else rng.uniform(0.03, 0.6))
    patch = cropped(donor, crop)
    height, width = patch.pixels.shape[:2]
    smallest = 0.015 if donor.label == "smoke" else 0.004
    aspect = np.clip(width / height, 0.4, 2.5) * rng.uniform(0.55, 1.1)
    where = random_box(rng, log_uniform(rng, smallest, 0.12), aspect)
    style = rng.random()
    if style < 0.25:
        return pasted(scene, patch, where)
    if style < 0.65 and donor.label != "smoke":
        matte = _flame_matte(patch.pixels)
        if matte.mean() > 0.15:
            return pasted(scene, patch, where, matte)
    if donor.label != "fire" and rng.random() < 0.6:
        patch = _blended_in(patch, scene, where)
    return pasted(scene, patch, where, feathered(rng.uniform(0.1, 0.3)))


def with_drawn_plume(scene: Sample, smallest: float, rng: Generator) -> Sample:
    """A plume rooted on the darkest of a few spots, since smoke rises from ground, not sky."""
    area, aspect = log_uniform(rng, smallest, 0.3), rng.uniform(0.45, 1.6)
    spots = [random_box(rng, area, aspect) for _ in range(3)]
    spots = [spot for spot in spots if spot.y1 > 0.35] or spots
    where = min(spots, key=lambda s: window(scene.pixels, s._replace(y0=s.y1 - 0.02)).mean())
    behind = float(window(scene.pixels, where).mean())
    if behind > 175 or (behind > 110 and rng.random() < 0.25):
        brightness = behind * rng.uniform(0.15, 0.55)
    else:
        brightness = min(behind + rng.uniform(50, 140), 245)
    pixels, alpha = drawn.plume(rng, brightness)
    patch = Sample(pixels, "smoke", "drawn", (Region("smoke", Box(0.15, 0.15, 0.85, 0.95)),))
    return pasted(scene, patch, where, alpha)


def with_lights(scene: Sample, rng: Generator) -> Sample:
    for _ in range(rng.integers(1, 5)):
        pixels, alpha = drawn.light(rng)
        where = random_box(rng, log_uniform(rng, 0.003, 0.1), rng.uniform(0.5, 1.2))
        scene = pasted(scene, Sample(pixels, "none", "drawn"), where, alpha)
    return scene


def between_bars(sample: Sample, rng: Generator) -> Sample:
    black = Sample(np.zeros_like(sample.pixels), sample.label, sample.source)
    bar = rng.uniform(0.05, 0.25)
    where = Box(bar, 0, 1 - bar, 1) if rng.random() < 0.5 else Box(0, bar / 2, 1, 1 - bar / 2)
    return pasted(black, sample, where)


def mosaic(pieces: Sequence[Sample], across: int, down: int, side: int) -> Sample:
    """A grid of pictures, as a collage or a recorder's view of all its cameras."""
    grid = Sample(np.zeros((side, side, 3), np.uint8), "none", "mosaic")
    for place, piece in enumerate(pieces):
        row, column = divmod(place, across)
        cell = Box(column / across, row / down, (column + 1) / across, (row + 1) / down)
        grid = pasted(grid, piece, cell)
    return grid
