"""A model of the plain ground under a leaf: its colour under uneven light, and its shadows."""

from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]

# In logarithms a shadow moves only the first of these: lightness, red-green, yellow-blue.
_OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [0.5, 0.5, -1]], np.float32)
# The offset keeps the noise of dark pixels from passing for colour.
_LOGARITHMS = np.log(np.arange(256, dtype=np.float32) + 24)
# How much less a change of lightness counts than a change of hue.
_SHADOW_WEIGHT = 0.3
# A pixel whose contrast with the ground is below this belongs to it.
GROUND_TOLERANCE = 0.11


def tones_of(pixels: NDArray[Any]) -> Floats:
    """RGB (H, W, 3) to logarithmic lightness and two hues, as planes (3, H, W)."""
    logarithms = cv2.LUT(pixels, _LOGARITHMS).reshape(-1, 3)
    return np.asarray(_OPPONENTS @ logarithms.T, np.float32).reshape(3, *pixels.shape[:2])


@dataclass(frozen=True)
class Ground:
    """Each tone as a quadratic of the position, which follows vignetting and a lamp's fall-off."""

    # (tone, power of y, power of x)
    coefficients: Floats

    @classmethod
    def grown_from(cls, tones: Floats, seed: Mask) -> Self:
        """The ground whose colour is the commonest among the `seed` pixels."""
        coefficients = np.zeros((3, 3, 3), np.float32)
        coefficients[:, 0, 0] = np.median(tones[:, seed], axis=1)
        ground = cls(coefficients)
        for _ in range(3):
            ground = ground._refitted(tones)
        return ground

    def _refitted(self, tones: Floats) -> Self:
        agrees = self.contrast(tones)[::2, ::2] < GROUND_TOLERANCE
        if not agrees.any():
            return self
        rows, columns = np.nonzero(agrees)
        down, across = _powers(tones.shape[1])[2 * rows], _powers(tones.shape[2])[2 * columns]
        terms = (down[:, :, None] * across[:, None, :]).reshape(-1, 9)
        # Damping keeps the surface level where no ground is seen; the mean colour is left free.
        damping = np.diag([0, 1, 1, 1, 1, 30, 1, 30, 30]) * 0.001 * len(rows)
        solved = np.linalg.solve(
            terms.T @ terms + damping, terms.T @ tones[:, 2 * rows, 2 * columns].T
        )
        return type(self)(solved.T.reshape(3, 3, 3).astype(np.float32))

    @property
    def saturation(self) -> float:
        return float(np.hypot(*self.coefficients[1:, 0, 0]))

    def tones(self, shape: tuple[int, ...], window: tuple[slice, slice] = np.s_[:, :]) -> Floats:
        """The bare ground, in a `window` of a picture of that (height, width)."""
        return _powers(shape[0])[window[0]] @ self.coefficients @ _powers(shape[1])[window[1]].T

    def contrast(self, tones: Floats) -> Floats:
        return contrast_between(tones, self.tones(tones.shape[1:]))


def contrast_between(tones: Floats, ground: Floats) -> Floats:
    """How far each pixel is from the ground, with shadows counting little."""
    change = tones - ground
    change[0] *= _SHADOW_WEIGHT
    return np.asarray(np.sqrt(np.einsum("cyx,cyx->yx", change, change)), np.float32)


def _powers(length: int) -> Floats:
    positions = (np.arange(length, dtype=np.float32) + 0.5) * (2 / length) - 1
    return np.stack([np.ones_like(positions), positions, positions**2], axis=1, dtype=np.float32)
