"""The "more like this" query, run in a child: a large journal's vectors outweigh the agent."""

from __future__ import annotations

import threading
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from emberwatch.pictures.worker import Caps, Worker

if TYPE_CHECKING:
    from emberwatch.query.similar import Searcher

KEEP_S = 300
CAPS = Caps(seconds=600, megabytes=None)


class Likeness:
    """Starts its child at the first question, and ends it some minutes after the last."""

    def __init__(self, home: Path, keep_s: float = KEEP_S) -> None:
        self._home, self._keep_s = home, keep_s
        self._worker = Worker()
        self._timer: threading.Timer | None = None
        self._lock = threading.Lock()

    def nearest(self, picture: int, count: int) -> dict[int, float]:
        """Other pictures' ids with their distances, nearest first."""
        with self._lock:
            try:
                return self._worker.call(CAPS, _nearest, self._home, picture, count)
            finally:
                self._restart_timer()

    def _restart_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = threading.Timer(self._keep_s, self._end_child)
        self._timer.daemon = True
        self._timer.start()

    def _end_child(self) -> None:
        with self._lock:
            self._worker.close()
            self._worker = Worker()


@cache
def _searcher(home: Path) -> Searcher:
    from emberwatch.query.similar import Searcher

    return Searcher(home)


def _nearest(home: Path, picture: int, count: int) -> dict[int, float]:
    found = _searcher(home).similar(picture, count, among="journal")
    return {each.picture: each.distance for each in found if each.picture is not None}
