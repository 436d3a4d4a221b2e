"""Between the tree and the inbox: which changes need judging, and when a file has settled."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile

from emberwatch.sources.folders.inbox import Arrival, Inbox, Lane
from emberwatch.sources.folders.ledger import Ledger
from emberwatch.sources.folders.stamp import Stamp

# Where no event says that a file was closed, it must keep still for this long.
SETTLE_SECONDS = 0.1
# A file that never keeps still is tried anyway: a camera may be writing over it.
RESTLESS_SECONDS = 2.0
# A file that has gone stays in the ledger this long, in case it was only moved or offline.
REMEMBER_SECONDS = 3600
# File times come from a coarser clock than ours.
_CLOCK_SLACK_NS = 20_000_000


@dataclass(slots=True)
class _Settling:
    since: float
    changed: float
    returned: bool


class Intake:
    """Implements `tree.Changes`."""

    def __init__(self, ledger: Ledger, inbox: Inbox) -> None:
        self._ledger, self._inbox = ledger, inbox
        self._started_ns = time.time_ns() - _CLOCK_SLACK_NS
        # By modification time. None once the first survey is over.
        self._backlog: list[tuple[int, str]] | None = []
        self._settling: dict[str, _Settling] = {}
        self._departed: dict[str, tuple[float, int | None]] = {}

    def judged(self, directory: str) -> Iterable[tuple[str, tuple[int, int]]]:
        return self._ledger.judged_in(directory)

    def found(self, path: str, stamp: Stamp, mark: int, judged: bool) -> None:
        returned = self._was_put_back(path, stamp, mark)
        if judged and not returned:
            return
        if self._backlog is not None and stamp.ctime_ns < self._started_ns:
            self._backlog.append((stamp.mtime_ns, path))
            return
        now = time.monotonic()
        settling = self._settling.pop(path, None) or _Settling(now, now, returned)
        settling.changed = now
        if now - settling.since < RESTLESS_SECONDS:
            self._settling[path] = settling
        else:
            self._inbox.put([Arrival(path, Lane.FRESH, found=now, returned=settling.returned)])

    def _was_put_back(self, path: str, stamp: Stamp, mark: int) -> bool:
        """As against one that was only out of reach, which comes back just as it was."""
        if path not in self._departed:
            return False
        _, last_mark = self._departed.pop(path)
        if last_mark is not None:
            return mark != last_mark
        # It went before this run, perhaps weeks ago, so a new copy is news.
        if is_new_copy := stamp.ctime_ns >= self._started_ns:
            self._ledger.forget([path])
        return is_new_copy

    def lost(self, path: str, mark: int | None) -> None:
        self._settling.pop(path, None)
        self._departed[path] = time.monotonic(), mark

    def release_backlog(self) -> None:
        """Queue what the first survey found, to be judged newest first."""
        backlog, self._backlog = sorted(self._backlog or ()), None
        if backlog:
            self._inbox.put(Arrival(path, Lane.BACKLOG, backlog=True) for _, path in backlog)

    @property
    def next_due(self) -> float:
        """When, on the monotonic clock, a file will have kept still for long enough."""
        first = next(iter(self._settling.values()), None)
        return first.changed + SETTLE_SECONDS if first else float("inf")

    def due(self) -> list[str]:
        """The files to look at once more, before `release_settled`."""
        before = time.monotonic() - SETTLE_SECONDS
        return list(takewhile(lambda p: self._settling[p].changed <= before, self._settling))

    def release_settled(self, paths: list[str]) -> None:
        """Queue those of the `due` files that the last look found unchanged."""
        before = time.monotonic() - SETTLE_SECONDS
        self.release(
            [p for p in paths if p in self._settling and self._settling[p].changed <= before]
        )

    def release(self, paths: list[str]) -> None:
        """Queue these files without further waiting."""
        ready = [(path, self._settling.pop(path)) for path in paths if path in self._settling]
        if ready:
            self._inbox.put(
                Arrival(path, Lane.FRESH, found=settling.changed, returned=settling.returned)
                for path, settling in ready
            )

    def forget_departed(self) -> None:
        before = time.monotonic() - REMEMBER_SECONDS
        gone = list(takewhile(lambda path: self._departed[path][0] < before, self._departed))
        if gone:
            self._ledger.forget(gone)
        for path in gone:
            del self._departed[path]
