"""Heaps of sunlit puffs. Only their shape tells a smoke column from a cloud."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from models.training.drawn import COLUMNS, ROWS, SIDE, turbulence
from models.training.geometry import Alpha, feathered

# One row for each puff: its centre's x, y and nearness, and its radius, as fractions of the side.
Puffs = NDArray[np.float64]
_COUNT = 72


def column(rng: Generator) -> tuple[Alpha, Alpha]:
    """The lighting and opacity of smoke that rises from the bottom edge and drifts downwind."""
    rise, lean = rng.random(_COUNT) ** 0.8, rng.uniform(-0.45, 0.45)
    spread = rng.uniform(0.01, 0.06) + rng.uniform(0.08, 0.22) * rise ** rng.uniform(0.5, 1.3)
    axis = 0.5 + lean * (rise ** rng.uniform(0.8, 2.2) - 0.55)
    x, y = axis + spread * rng.uniform(-1, 1, _COUNT), 1 - 0.8 * rise
    radius = 0.02 + spread * rng.uniform(0.12, 0.45, _COUNT)
    light, alpha = _heaped(np.c_[x, y, spread * rng.random(_COUNT), radius], rng)
    if rng.random() < 0.6:
        veil = _drifted(alpha, np.sign(lean), rng) * (1 - alpha)
        light = (light * alpha + rng.uniform(0.1, 0.5) * veil) / (alpha + veil + 1e-6)
        alpha = alpha + veil
    return light, alpha * feathered(0.05, SIDE).max(0) * np.clip(ROWS * 12, 0, 1)


def cloud(rng: Generator) -> tuple[Alpha, Alpha]:
    """The lighting and opacity of a cumulus: widest at its flat base."""
    across = rng.uniform(-1, 1, _COUNT)
    y = 0.8 - rng.uniform(0.25, 0.55) * (1 - across**2) * rng.random(_COUNT) ** 1.5
    puffs = np.c_[0.5 + 0.34 * across, y, 0.1 * rng.random(_COUNT), rng.uniform(0.03, 0.1, _COUNT)]
    light, alpha = _heaped(puffs, rng)
    base = np.clip((0.84 + 0.015 * turbulence(rng) - ROWS) * rng.uniform(6, 25), 0, 1)
    return light, alpha * base * feathered(0.05, SIDE)


def _heaped(puffs: Puffs, rng: Generator) -> tuple[Alpha, Alpha]:
    """Lighting runs from 0 in shadow to 1 in the sun."""
    x, y, nearness, radius = puffs.T.astype(np.float32)[..., None, None]
    inside = radius**2 - (COLUMNS[:1] - x) ** 2 - (ROWS[:, :1] - y) ** 2
    relief = ((np.sqrt(np.maximum(inside, 0)) + nearness) * (inside > 0)).max(0)
    ragged = rng.uniform(0.6, 2)
    warp = [(grid * (SIDE - 1) + ragged * turbulence(rng)) for grid in (COLUMNS, ROWS)]
    relief = cv2.remap(relief, *warp, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    alpha = cv2.GaussianBlur((relief > 0).astype(np.float32), (0, 0), rng.uniform(0.4, 2))
    down, right = np.gradient(cv2.GaussianBlur(relief, (0, 0), rng.uniform(0.6, 1.6)) * SIDE)
    sun = rng.uniform(-1, 1)
    facing = np.tanh(0.6 * (down + sun * right)) + 0.2 * turbulence(rng)
    light = 0.5 + 0.38 * facing + rng.uniform(0, 0.7) * (0.5 - ROWS) + 0.4 * sun * (0.5 - COLUMNS)
    return np.clip(light, 0, 1).astype(np.float32), alpha


def _drifted(alpha: Alpha, downwind: float, rng: Generator) -> Alpha:
    """The thin veil that wind draws out of a column."""
    reach, sinking = int(rng.integers(12, 40)), rng.uniform(0, 0.4)
    moved = cv2.warpAffine(
        alpha, np.array([[1, 0, downwind * reach / 2], [0, 1, sinking * reach]]), (SIDE, SIDE)
    )
    veil = cv2.blur(moved, (reach, 9)) * rng.uniform(0.4, 1.1) * (1 + 0.15 * turbulence(rng))
    return np.clip(veil, 0, 1).astype(np.float32)
