"""Whether a part of the view changes shape, as flames and smoke do and lamps and cars do not."""

from collections import deque
from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from emberwatch.pictures.shift import Plane, shift_between
from emberwatch.sources.cameras.regions import longer_side, square_at
from emberwatch.verdicts import Box, Verdict

Change = Callable[[Plane, Plane], float]

PATCH_SIDE = 64
OVERVIEW_SIDE = 96
KEPT_FRAMES = 10
# The larger a fire, the slower it pulses, so the last frames are too recent to compare with.
FLAME_LAG = 3
# A grey in which flames outshine both a dark room and a white sky.
WARMTH = (0.6, 0.4, -0.5, 0.0)
# In pixels: patches are aligned only to the nearest one.
SLACK = 0.65
# In grey levels, beyond anything that the earlier patch has within SLACK of the place.
FLAME_STEP, SMOKE_STEP = 14, 4
# The share of the light, or of the patch for smoke, that has to differ.
LEAST_SHARE = 0.03


class Motion(Enum):
    LIVELY = auto()
    STEADY = auto()
    # Steady, in a view that moves as a whole.
    CARRIED = auto()
    # The very same frame again, as from a snapshot that is rarely renewed: time tells nothing.
    UNKNOWN = auto()


class Grey(NamedTuple):
    image: Image.Image
    overview: Plane


class RecentFrames:
    """The last few frames that were judged, in grey."""

    def __init__(self) -> None:
        self._frames: deque[Grey] = deque(maxlen=KEPT_FRAMES)

    def add(self, image: Image.Image) -> None:
        grey = image.convert("L", WARMTH)
        overview = grey.resize((OVERVIEW_SIDE,) * 2, Image.Resampling.BOX, reducing_gap=1)
        self._frames.append(Grey(grey, np.asarray(overview, np.float32)))

    @property
    def newest(self) -> Grey:
        return self._frames[-1]

    def motion(self, box: Box, verdict: Verdict) -> Motion:
        if self.liveliness(box, verdict) >= LEAST_SHARE:
            return Motion.LIVELY
        return Motion.CARRIED if any(_pan(self.newest, self._frames[0])) else Motion.STEADY

    def liveliness(self, box: Box, verdict: Verdict) -> float:
        """The share of what is in the box that has taken a new shape."""
        if verdict is Verdict.SMOKE:
            # Against two frames, since smoke goes on changing and a thing put down does not.
            earlier = [self._frames[0], self._frames[(len(self._frames) - 1) // 2]]
            return min(self._least(_smoke_change, box, frame) for frame in earlier)
        # A sign that blinks comes back to an earlier state; a flame never does.
        earlier = list(self._frames)[:-FLAME_LAG] or [self._frames[0]]
        return min(self._least(_flame_change, box, frame) for frame in earlier)

    def shows_nothing_new(self, box: Box, verdict: Verdict, known: Grey) -> bool:
        """For a lamp only new light counts: those who pass in front of it just take light away."""
        change = _smoke_change if verdict is Verdict.SMOKE else _new_light
        return self._least(change, box, known) < LEAST_SHARE

    def _least(self, change: Change, box: Box, earlier: Grey) -> float:
        """With and without the view's pan, since a lorry passing a fixed camera looks like one."""
        now, pans = _patch(self.newest.image, box), {(0.0, 0.0), _pan(self.newest, earlier)}
        return min(change(now, _patch(earlier.image, box, pan)) for pan in pans)


def _patch(frame: Image.Image, box: Box, pan: tuple[float, float] = (0, 0)) -> Plane:
    """The box with some of its surroundings, never enlarged."""
    side = max(round(1.2 * longer_side(box, frame.size)), 2)
    square = square_at((box.centre[0] - pan[0], box.centre[1] - pan[1]), side, frame.size)
    size = min(PATCH_SIDE, side, frame.width), min(PATCH_SIDE, side, frame.height)
    part = square.in_pixels(frame.size)
    return np.asarray(frame.resize(size, Image.Resampling.BOX, part), np.float32)


def _pan(now: Grey, earlier: Grey) -> tuple[float, float]:
    """How far the whole view has moved, in fractions of it."""
    down, right = shift_between(now.overview, earlier.overview)
    return right / OVERVIEW_SIDE, down / OVERVIEW_SIDE


def _smoke_change(now: Plane, earlier: Plane) -> float:
    return float((np.abs(_excess(now, earlier)) > SMOKE_STEP).mean())


def _flame_change(now: Plane, earlier: Plane) -> float:
    light = _light(np.maximum(now, earlier))
    return float((np.abs(_excess(now, earlier)[light]) > FLAME_STEP).mean())


def _new_light(now: Plane, earlier: Plane) -> float:
    return float((_excess(now, earlier)[_light(now)] > FLAME_STEP).mean())


def _light(patch: Plane) -> NDArray[np.bool_]:
    return patch >= 0.5 * float(patch.max())


def _excess(now: Plane, earlier: Plane) -> Plane:
    """How much brighter (+) or darker (-) each pixel is than a shift or exposure can explain."""
    down, right = shift_between(now, earlier)
    moved = np.roll(earlier, (down, right), (0, 1))
    gain = np.median((now + 8) / (moved + 8))
    moved = np.clip((moved + 8) * np.clip(gain, 0.6, 1.6) - 8, 0, 255)
    padded = np.pad(moved, 1, mode="edge")
    height, width = now.shape
    around = np.stack([padded[y : y + height, x : x + width] for y in range(3) for x in range(3)])
    low, high = (moved + SLACK * (edge - moved) for edge in (around.min(0), around.max(0)))
    excess: Plane = now - np.clip(now, low, high)
    # What has moved in from outside the patch cannot be compared.
    excess[_rolled_in(down, height)] = 0
    excess[:, _rolled_in(right, width)] = 0
    return excess


def _rolled_in(shift: int, length: int) -> slice:
    return slice(0, shift) if shift >= 0 else slice(length + shift, length)
