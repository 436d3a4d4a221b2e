"""How far one picture of a scene has moved against another."""

import numpy as np
from numpy.typing import NDArray

Plane = NDArray[np.float32]


def shift_between(now: Plane, earlier: Plane) -> tuple[int, int]:
    """The move (down, right) that best lays `earlier` on `now`, by phase correlation."""
    height, width = now.shape
    taper = np.outer(np.hanning(height + 2)[1:-1], np.hanning(width + 2)[1:-1]) ** 0.5
    first, second = (np.fft.rfft2((plane - plane.mean()) * taper) for plane in (now, earlier))
    cross = first * second.conj()
    fit = np.fft.irfft2(cross / (np.sqrt(np.abs(cross)) + 1e-6), now.shape)
    down, right = divmod(int(fit.argmax()), width)
    return (down + height // 2) % height - height // 2, (right + width // 2) % width - width // 2
