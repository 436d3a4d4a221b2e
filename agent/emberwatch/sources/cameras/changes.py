"""Which parts of the view have changed since they were last looked at closely."""

import numpy as np
from numpy.typing import NDArray

from emberwatch.descriptors.extractor import Pixels
from emberwatch.sources.cameras.regions import square_at
from emberwatch.verdicts import Box

# In preview pixels. A flame of 0.2% of the frame is about one cell.
CELL = 8
MIN_CHANGED_PIXELS = 4
# In grey levels: the step that counts as a change rises with the noise, between these.
LEAST_STEP, MOST_STEP = 10, 24
# A window on 1080p is 384 px, of which a flame of 0.2% fills 3%.
WINDOW_SHARE = 0.2
# A smaller crop has too few pixels to tell a flame from a blur.
LEAST_WINDOW = 176
FLAME_COLOUR_PRIORITY = 8
# What encoding one picture again may alter: this share of its pixels, by this many levels.
TRACE_SHARE, TRACE_STEP = 0.08, 8


def window_side(size: tuple[int, int]) -> float:
    return max(LEAST_WINDOW, WINDOW_SHARE * max(size))


def repeats(now: Pixels, earlier: Pixels) -> bool:
    """The same picture, noise and all. Black and white pixels cannot show noise."""
    if now.shape != earlier.shape:
        return False
    shaded = np.count_nonzero((now > 8) & (now < 248))
    if np.count_nonzero(now != earlier) > TRACE_SHARE * shaded:
        return False
    return bool(_steps(now, earlier).max() <= TRACE_STEP)


class ChangeMap:
    """Compares each cell with how it was at its last close look, so slow smoke adds up too."""

    def __init__(self, preview: Pixels, masks: tuple[Box, ...]) -> None:
        height, width = preview.shape[:2]
        self._watched = np.ones((height, width), bool)
        for mask in masks:
            x0, y0, x1, y1 = mask.in_pixels((width, height))
            self._watched[y0:y1, x0:x1] = False
        self._reference, self._preview = preview.copy(), preview
        self._changed = np.zeros_like(self._watched)
        # For each cell, how many updates in a row have found it changed.
        self._waits = np.zeros(_per_cell(self._changed).shape)
        self.camera_moved = False

    @property
    def any_change(self) -> bool:
        return bool(self._waits.any())

    def update(self, preview: Pixels) -> None:
        self.camera_moved = _steps(preview[::4, ::4], self._preview[::4, ::4]).mean() > LEAST_STEP
        self._preview = preview
        steps = _steps(preview, self._reference)
        least = np.clip(4 * np.median(steps[::4, ::4]), LEAST_STEP, MOST_STEP)
        self._changed = (steps > least) & self._watched
        self._waits = (self._waits + 1) * (_per_cell(self._changed) >= MIN_CHANGED_PIXELS)

    def take_windows(self, count: int, size: tuple[int, int]) -> list[Box]:
        """The crops most worth a look, in a frame of `size`. Busy parts of a view take turns."""
        if not self.any_change:
            return []
        fiery = _per_cell(self._changed & _flame_coloured(self._preview)) > 0
        windows: list[Box] = []
        while self.any_change and len(windows) < count:
            weights = self._waits**2 * np.where(fiery, FLAME_COLOUR_PRIORITY, 1)
            windows.append(self._take_window(weights, size))
        return windows

    def _take_window(self, weights: NDArray[np.float64], size: tuple[int, int]) -> Box:
        height, width = self._watched.shape
        side = window_side(size)
        # Its rim is left for another window, so that nothing is seen only in halves.
        reach = max(0, int((side / size[0] * width / CELL - 1.5) / 2))
        totals = _nearness(weights.shape[0], reach) @ weights @ _nearness(weights.shape[1], reach)
        row, column = divmod(int(totals.argmax()), totals.shape[1])
        top, left = max(0, row - reach), max(0, column - reach)
        bottom, right = row + reach + 1, column + reach + 1
        self._waits[top:bottom, left:right] = 0
        seen = np.s_[top * CELL : bottom * CELL, left * CELL : right * CELL]
        self._reference[seen] = self._preview[seen]
        return square_at(((column + 0.5) * CELL / width, (row + 0.5) * CELL / height), side, size)


def _steps(a: Pixels, b: Pixels) -> Pixels:
    """Each pixel's largest difference in any colour."""
    steps = np.maximum(a, b) - np.minimum(a, b)
    largest: Pixels = np.maximum(np.maximum(steps[..., 0], steps[..., 1]), steps[..., 2])
    return largest


def _per_cell(flags: NDArray[np.bool_]) -> NDArray[np.intp]:
    rows = np.add.reduceat(flags, np.arange(0, flags.shape[0], CELL), axis=0, dtype=np.intp)
    return np.add.reduceat(rows, np.arange(0, flags.shape[1], CELL), axis=1)


def _flame_coloured(preview: Pixels) -> NDArray[np.bool_]:
    """Bright and warm, or burnt out."""
    red, blue = preview[..., 0], preview[..., 2]
    return (red > 190) & ((blue < red - 70) | (red > 248))


def _nearness(cells: int, reach: int) -> NDArray[np.float64]:
    """Sums over a window, with a slight peak that centres it on a lone change."""
    gaps = np.abs(np.arange(cells)[:, None] - np.arange(cells))
    return np.where(gaps <= reach, 1 - 0.2 * gaps / (reach + 1), 0.0)
