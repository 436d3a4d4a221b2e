"""Whether a camera that sends frames can still see."""

from collections import deque

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from emberwatch.descriptors.extractor import Pixels
from emberwatch.sources.cameras.changes import repeats
from emberwatch.sources.cameras.frames import Frame
from emberwatch.sources.source import Health, State

BLANK_SECONDS = 10.0
RECOVERY_SECONDS = 2.0
FROZEN_SECONDS = 20.0
LONGEST_FROZEN_SECONDS = 900.0
# Cameras print the time along the top or bottom, also over a covered lens.
CAPTION_SHARE = 0.125
# In grey levels: how far a spot has to stand out from its surroundings to be a detail.
LEAST_DETAIL = 6
BLACK_LEVEL = 32

OK = Health(State.OK)
BLACK = Health(State.BLACK, "its picture is black")
COVERED = Health(State.COVERED, "its picture shows no detail: the lens may be covered")
FROZEN = Health(State.FROZEN, "it keeps sending the same picture")


class Eyesight:
    """Give it one camera's frames in order."""

    def __init__(self) -> None:
        self._freeze = _Freeze()
        self._health: Health | None = None
        self._was_ok = True
        self._since: float | None = None
        self._checked_at = -np.inf

    def see(self, frame: Frame, alarmed: bool) -> Health | None:
        """None until it is known. A view that is all smoke has no detail, but is no fault."""
        frozen = self._freeze.see(frame)
        if abs(frame.time - self._checked_at) >= 0.9:
            self._checked_at = frame.time
            self._follow(OK if alarmed else blankness(frame.preview), frame.time)
        return FROZEN if frozen and self._health == OK else self._health

    def _follow(self, blank: Health, time: float) -> None:
        """A hand or a dip in the light is no fault, and black to covered is no new one."""
        if self._since is None or (blank == OK) != self._was_ok:
            self._was_ok, self._since = blank == OK, time
        lasted = time - self._since
        if blank == OK:
            if self._health is None or lasted >= RECOVERY_SECONDS:
                self._health = OK
        elif lasted >= BLANK_SECONDS and self._health in (None, OK):
            self._health = blank


class _Freeze:
    """A live sensor's noise makes each frame of a still scene new. A frozen one repeats."""

    def __init__(self) -> None:
        # Several, since a stuck picture that is encoded again and again cycles through a few.
        self._seen: deque[Pixels] = deque(maxlen=8)
        self._gaps: deque[float] = deque(maxlen=4)
        self._fresh_at = 0.0

    def see(self, frame: Frame) -> bool:
        if not any(repeats(frame.preview, earlier) for earlier in reversed(self._seen)):
            self._gaps.append(frame.time - self._fresh_at if self._seen else 0.0)
            self._seen.append(frame.preview)
            self._fresh_at = frame.time
        # A snapshot that is renewed once a minute is reported once, not every minute.
        patience = min(max(FROZEN_SECONDS, 2 * max(self._gaps)), LONGEST_FROZEN_SECONDS)
        return frame.time - self._fresh_at >= patience


def blankness(preview: Pixels) -> Health:
    """One small light is enough to show that a dark view is night, and not a fault."""
    margin = int(CAPTION_SHARE * len(preview))
    view = Image.fromarray(preview[margin : len(preview) - margin]).convert("L").reduce(3)
    grey = np.asarray(view, np.float32)
    if _has_detail(grey):
        return OK
    return BLACK if grey.mean() < BLACK_LEVEL else COVERED


def _has_detail(grey: NDArray[np.float32]) -> bool:
    if min(grey.shape) < 3:
        return False
    around = (grey[:-2, 1:-1] + grey[2:, 1:-1] + grey[1:-1, :-2] + grey[1:-1, 2:]) / 4
    return bool(np.abs(grey[1:-1, 1:-1] - around).max() >= LEAST_DETAIL)
