"""Plumes and lights drawn from noise, for the scenes that the photographs lack."""

import cv2
import numpy as np
from numpy.random import Generator

from emberwatch.descriptors.extractor import Pixels
from models.training.geometry import Alpha, feathered

SIDE = 96
ROWS, COLUMNS = np.mgrid[0 : 1 : SIDE * 1j, 0 : 1 : SIDE * 1j].astype(np.float32)


def turbulence(rng: Generator) -> Alpha:
    """Fractal noise of about unit deviation."""
    total = np.zeros((SIDE, SIDE), np.float32)
    for cells, weight in ((4, 0.75), (8, 0.6), (16, 0.4), (32, 0.22)):
        grid = rng.standard_normal((cells, cells), np.float32)
        total += weight * cv2.resize(grid, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    return total


def plume(rng: Generator, brightness: float) -> tuple[Pixels, Alpha]:
    """Smoke that rises from a point, widening, leaning and thinning."""
    rise = np.clip((0.96 - ROWS) / 0.9, 0, None)
    lean = rng.uniform(-0.5, 0.5)
    axis = 0.5 - lean * 0.6 + lean * rise ** rng.uniform(1, 2.2) + 0.05 * rise * turbulence(rng)
    width = rng.uniform(0.02, 0.07) + rng.uniform(0.1, 0.26) * rise ** rng.uniform(0.6, 1.1)
    billows = turbulence(rng)
    density = np.exp(-(((COLUMNS - axis) / width) ** 2)) * np.clip(1 + 0.35 * billows, 0.1, None)
    density *= np.clip(rise * 25, 0, 1) * np.clip(1.1 - rise, 0, 1) ** rng.uniform(0.5, 1.3)
    alpha = (1 - np.exp(-rng.uniform(1.3, 4) * density)) * feathered(0.06, SIDE)
    relief = billows - np.roll(billows, (2, int(rng.integers(-2, 3))), (0, 1))
    shade = brightness * (1 + rng.uniform(0.01, 0.09) * (relief + 0.5 * billows))
    warmth = rng.uniform(-0.04, 0.06)
    colour = shade[..., None] * [1 + warmth, 1, 1 - warmth]
    return np.clip(colour, 0, 255).astype(np.uint8), alpha.astype(np.float32)


def light(rng: Generator) -> tuple[Pixels, Alpha]:
    """A round lamp or a row of lit windows, with its glow: bright and warm, but regular."""
    if rng.random() < 0.6:
        core = np.hypot(ROWS - 0.5, COLUMNS - 0.5) < rng.uniform(0.06, 0.2)
    else:
        panes = (COLUMNS * rng.integers(2, 7) % 1 < 0.7) & (ROWS * rng.integers(2, 6) % 1 < 0.75)
        core = panes & (np.maximum(abs(ROWS - 0.5), abs(COLUMNS - 0.5)) < 0.3)
    lit = cv2.GaussianBlur(core.astype(np.float32), (0, 0), rng.uniform(0.6, 3))
    glow = cv2.blur(cv2.blur(lit, (21, 21)), (21, 21)) * rng.uniform(0.4, 2.5)
    tint = np.array([255, rng.uniform(70, 235), rng.uniform(10, 150)])
    colour = tint + (255 - tint) * lit[..., None] * rng.uniform(0.2, 1)
    alpha = np.clip(lit + glow, 0, 1) * feathered(0.15, SIDE)
    return colour.astype(np.uint8), alpha.astype(np.float32)
