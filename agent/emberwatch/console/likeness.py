"""The "more like this" query, which must not keep the journal's vectors in memory for good."""

from __future__ import annotations

import threading
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from emberwatch.query.similar import Searcher

KEEP_S = 300


class Likeness:
    """Loads the vectors at the first question, and lets them go some minutes after the last."""

    def __init__(self, home: Path, keep_s: float = KEEP_S) -> None:
        self._home, self._keep_s = home, keep_s
        self._searcher: Searcher | None = None
        self._timer: threading.Timer | None = None
        self._lock = threading.Lock()

    def nearest(self, picture: int, count: int) -> dict[int, float]:
        """Other pictures' ids with their distances, nearest first."""
        from emberwatch.query.similar import Searcher

        with self._lock:
            self._searcher = self._searcher or Searcher(self._home)
            try:
                found = self._searcher.similar(picture, count, among="journal")
            finally:
                self._restart_timer()
        return {each.picture: each.distance for each in found if each.picture is not None}

    def _restart_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = threading.Timer(self._keep_s, self._forget)
        self._timer.daemon = True
        self._timer.start()

    def _forget(self) -> None:
        with self._lock:
            if self._searcher:
                self._searcher.close()
            self._searcher = None
