"""Noticing that someone, or NTP, has set the clock."""

import sys
import time
from collections.abc import Callable

SMALLEST_JUMP_S = 5


def steady_time() -> float:
    """Cannot be set, and counts on through sleep, so that sleep is not taken for a jump."""
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    if sys.platform == "darwin":
        return time.clock_gettime(time.CLOCK_MONOTONIC)
    return time.monotonic()


class Clock:
    def __init__(
        self, wall: Callable[[], float] = time.time, steady: Callable[[], float] = steady_time
    ) -> None:
        self.now = wall
        self.steady = steady
        self._offset = wall() - steady()

    def jump(self) -> float:
        """By how many seconds the clock was set since the last call; 0 for mere drift."""
        offset = self.now() - self.steady()
        jump, self._offset = offset - self._offset, offset
        return jump if abs(jump) >= SMALLEST_JUMP_S else 0
