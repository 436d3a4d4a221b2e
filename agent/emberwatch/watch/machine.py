"""The computer under the agent: its disk, its memory and its sleep."""

import ctypes
import logging
import shutil
import sys
import threading
import time
from functools import cache
from pathlib import Path

from emberwatch.journal.clock import steady_time
from emberwatch.journal.wording import spoken_time
from emberwatch.sources.source import Health, State

log = logging.getLogger(__name__)

# Two levels, so that a disk near the line is not reported again and again.
NEARLY_FULL_MB, ROOM_AGAIN_MB = 200, 300
GAP_SECONDS = 10
_M_ARENA_MAX = -8
_M_MMAP_THRESHOLD = -3


def disk_health(home: Path, earlier: Health | None) -> Health:
    """Whether there is room for the journal."""
    was_full = earlier is not None and earlier.state is State.DISK_FULL
    if shutil.disk_usage(home).free / 1e6 >= (ROOM_AGAIN_MB if was_full else NEARLY_FULL_MB):
        return Health(State.OK)
    return Health(State.DISK_FULL, f"The disk that holds {home} is nearly full.")


def return_free_memory() -> None:
    """glibc keeps what loading the model or a large picture has freed, until it is asked."""
    if allocator := _glibc():
        allocator.malloc_trim(0)


def share_one_heap() -> None:
    """glibc gives each thread a heap of its own, and each grows to fit the largest picture."""
    if allocator := _glibc():
        allocator.mallopt(_M_ARENA_MAX, 1)
        # Left to itself, it also moves photo-sized blocks into that heap, which then stays large.
        allocator.mallopt(_M_MMAP_THRESHOLD, 2_500_000)


@cache
def _glibc() -> ctypes.CDLL | None:
    library = ctypes.CDLL(None) if sys.platform == "linux" else None
    return library if hasattr(library, "malloc_trim") else None


def gap_health(state: State, since: float) -> Health:
    span = f"from {spoken_time(since)} to {spoken_time(time.time())}"
    return Health(state, f"Nothing was watched {span}. Folders are catching up; cameras cannot.")


class GapFinder:
    """Finds the times when this process did not run. Setting the clock is not one."""

    def __init__(self) -> None:
        self._last = steady_time()

    def gap(self) -> Health | None:
        """Call every few seconds, from a thread that does nothing slow."""
        earlier, self._last = self._last, steady_time()
        length = self._last - earlier
        return gap_health(State.ASLEEP, time.time() - length) if length > GAP_SECONDS else None


class Insomnia:
    """Holds off idle sleep. The screen may still blank, and closing the lid still works."""

    def __init__(self) -> None:
        self._release: threading.Event | None = None
        self._holder = threading.Thread()

    def set(self, wanted: bool) -> None:
        if wanted and not self._release:
            self._release = threading.Event()
            self._holder = threading.Thread(target=_stay_awake, args=[self._release], daemon=True)
            self._holder.start()
        elif self._release and not wanted:
            self._release.set()
            self._release = None
            self._holder.join(1)


def _stay_awake(release: threading.Event) -> None:
    """On a thread of its own, as a desktop that does not answer would block it."""
    from wakepy import keep

    with keep.running(on_fail="pass") as mode:
        log.info("idle sleep is %s", "held off" if mode.active else "not under our control here")
        release.wait()
