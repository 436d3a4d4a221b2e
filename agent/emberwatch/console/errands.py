"""Work that needs more memory than the agent may keep, run in a child that ends when idle."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from emberwatch.pictures.worker import Caps, Worker

if TYPE_CHECKING:
    from emberwatch.leaves.identification import Identification
    from emberwatch.leaves.identifier import LeafIdentifier
    from emberwatch.query.similar import Searcher

T = TypeVar("T")
KEEP_S = 300


class Runner:
    """Starts its child at the first call, and ends it `keep_s` after the last."""

    def __init__(self, caps: Caps, keep_s: float = KEEP_S) -> None:
        self._caps, self._keep_s = caps, keep_s
        self._worker = Worker()
        self._timer: threading.Timer | None = None
        self._lock = threading.Lock()

    def call(self, errand: Callable[..., T], *arguments: object) -> T:
        with self._lock:
            try:
                return self._worker.call(self._caps, errand, *arguments)
            finally:
                self._restart_timer()

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._worker.close()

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


def nearest_pictures(home: Path, picture: int, count: int) -> dict[int, float]:
    """Other pictures' ids with their distances, nearest first."""
    found = _searcher(home).similar(picture, count, among="journal")
    return {each.picture: each.distance for each in found if each.picture is not None}


def identify_leaf(model: str | None, data: bytes) -> tuple[Identification, str]:
    """With the model's note on its limits."""
    identifier = _identifier(model)
    return identifier.identify(data), identifier.note


@cache
def _searcher(home: Path) -> Searcher:
    from emberwatch.query.similar import Searcher

    return Searcher(home)


@lru_cache(1)
def _identifier(model: str | None) -> LeafIdentifier:
    from emberwatch.leaves.identifier import LeafIdentifier

    return LeafIdentifier(model)
