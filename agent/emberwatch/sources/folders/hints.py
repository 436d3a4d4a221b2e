"""File system events. They only say where to look first: nothing is lost without them."""

import logging
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

log = logging.getLogger(__name__)

RETRY_SECONDS = 300
# Not opening and reading, which our own judging would raise.
_KINDS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileClosedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]


class Hints(events.FileSystemEventHandler):
    """Calls `on_hint(path, whole)`; `whole` if the writer has closed or renamed the file."""

    def __init__(self, root: str, on_hint: Callable[[str, bool], None]) -> None:
        self._root = self._real_root = root
        self._on_hint = on_hint
        self._observer: BaseObserver | None = None
        self._starter = threading.Thread()
        self._failed_at = -float("inf")
        self._stopped = False

    def keep_listening(self, replaced: bool) -> None:
        """A watch dies with its directory, and says nothing, so it is checked in each survey."""
        emitters = list(self._observer.emitters) if self._observer else []
        listening = emitters and all(emitter.is_alive() for emitter in emitters)
        may_retry = time.monotonic() - self._failed_at > RETRY_SECONDS
        if (replaced or (not listening and may_retry)) and not self._starter.is_alive():
            # Starting walks the whole tree, which on a share can take minutes.
            self._starter = threading.Thread(target=self._listen, name="hints", daemon=True)
            self._starter.start()

    def stop(self) -> None:
        self._stopped = True
        self._hang_up()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if not isinstance(event, events.DirModifiedEvent):
            self._hint(event.src_path, isinstance(event, events.FileClosedEvent))
        if event.dest_path:
            self._hint(event.dest_path, whole=True)

    def _hint(self, real_path: str | bytes, whole: bool) -> None:
        below = os.fsdecode(real_path).removeprefix(self._real_root).lstrip(os.sep)
        self._on_hint(self._root.rstrip(os.sep) + os.sep + below, whole)

    def _listen(self) -> None:
        self._hang_up()
        self._real_root = str(Path(self._root).resolve())
        observer = self._observer = Observer()
        try:
            observer.schedule(self, self._real_root, recursive=True, event_filter=_KINDS)
            observer.start()
        except OSError as error:
            log.info("%s gives no events, so it is only surveyed: %s", self._root, error)
            self._failed_at = time.monotonic()
            self._hang_up()
        if self._stopped:
            observer.stop()

    def _hang_up(self) -> None:
        observer, self._observer = self._observer, None
        if observer:
            observer.stop()
