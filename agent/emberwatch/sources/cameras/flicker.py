"""Whether a part of the view changes shape, as flames and smoke do and lamps and cars do not."""

from collections import deque

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from emberwatch.sources.cameras.regions import in_pixels, longer_side, square_at
from emberwatch.verdicts import Box, Verdict

Patch = NDArray[np.float32]

PATCH_SIDE = 64
KEPT_SIDE = 960
KEPT_FRAMES = 10
# The larger a fire, the slower it pulses, so the last frames are too recent to compare with.
FLAME_LAG = 3
# In grey levels, beyond anything that the earlier patch has within a pixel of the place.
FLAME_STEP, SMOKE_STEP = 20, 6
# The share of the light, or of the patch for smoke, that has to differ.
LEAST_SHARE = 0.02


class RecentFrames:
    """The last few frames that were judged, in grey."""

    def __init__(self) -> None:
        self._frames: deque[Image.Image] = deque(maxlen=KEPT_FRAMES)

    def add(self, image: Image.Image) -> None:
        grey = image.convert("L")
        self._frames.append(grey.reduce(2) if max(image.size) > KEPT_SIDE else grey)

    def patch(self, box: Box, index: int = -1) -> Patch:
        """The box with some of its surroundings, never enlarged."""
        frame = self._frames[index]
        square = square_at(box.centre, 1.2 * longer_side(box, frame.size), frame.size)
        x0, y0, x1, y1 = in_pixels(square, frame.size)
        size = min(PATCH_SIDE, x1 - x0), min(PATCH_SIDE, y1 - y0)
        return np.asarray(frame.resize(size, Image.Resampling.BOX, (x0, y0, x1, y1)), np.float32)

    def liveliness(self, box: Box, verdict: Verdict) -> float:
        """The share of what is in the box that has taken a new shape."""
        now = self.patch(box)
        if verdict is Verdict.SMOKE:
            return _smoke_change(now, self.patch(box, 0))
        # A sign that blinks comes back to an earlier state; a flame never does.
        earlier = range(max(1, len(self._frames) - FLAME_LAG))
        return min(_flame_change(now, self.patch(box, index)) for index in earlier)

    def is_lively(self, box: Box, verdict: Verdict) -> bool:
        return self.liveliness(box, verdict) >= LEAST_SHARE

    def still_shows(self, box: Box, verdict: Verdict, known: Patch) -> bool:
        """For a lamp only new light counts: those who pass in front of it just take light away."""
        now = self.patch(box)
        if verdict is Verdict.SMOKE:
            return _smoke_change(now, known) < LEAST_SHARE
        light = _light(now)
        return bool((_excess(now, known)[light] > FLAME_STEP).mean() < LEAST_SHARE)


def _smoke_change(now: Patch, earlier: Patch) -> float:
    return float((np.abs(_excess(now, earlier)) > SMOKE_STEP).mean())


def _flame_change(now: Patch, earlier: Patch) -> float:
    light = _light(np.maximum(now, earlier))
    return float((np.abs(_excess(now, earlier)[light]) > FLAME_STEP).mean())


def _light(patch: Patch) -> NDArray[np.bool_]:
    return patch >= 0.5 * float(patch.max())


def _excess(now: Patch, earlier: Patch) -> Patch:
    """How much brighter (+) or darker (-) each pixel is than a shift or exposure can explain."""
    down, right = _shift(now, earlier)
    moved = np.roll(earlier, (down, right), (0, 1))
    gain = np.median((now + 8) / (moved + 8))
    moved = np.clip((moved + 8) * np.clip(gain, 0.6, 1.6) - 8, 0, 255)
    padded = np.pad(moved, 1, mode="edge")
    height, width = now.shape
    around = np.stack([padded[y : y + height, x : x + width] for y in range(3) for x in range(3)])
    excess: Patch = now - np.clip(now, around.min(axis=0), around.max(axis=0))
    # What has moved in from outside the patch cannot be compared.
    excess[_rolled_in(down, height)] = 0
    excess[:, _rolled_in(right, width)] = 0
    return excess


def _rolled_in(shift: int, length: int) -> slice:
    return slice(0, shift) if shift >= 0 else slice(length + shift, length)


def _shift(now: Patch, earlier: Patch) -> tuple[int, int]:
    """The move that best lays `earlier` on `now`, by phase correlation."""
    height, width = now.shape
    taper = np.outer(np.hanning(height + 2)[1:-1], np.hanning(width + 2)[1:-1]) ** 0.5
    first, second = (np.fft.rfft2((patch - patch.mean()) * taper) for patch in (now, earlier))
    cross = first * second.conj()
    fit = np.fft.irfft2(cross / (np.sqrt(np.abs(cross)) + 1e-6), now.shape)
    down, right = divmod(int(fit.argmax()), width)
    return (down + height // 2) % height - height // 2, (right + width // 2) % width - width // 2
