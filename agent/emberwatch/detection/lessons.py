"""Keeps a detector up with the user's cases, whichever process changes them."""

import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from emberwatch.cases.labels import CaseError
from emberwatch.cases.user import UserCases
from emberwatch.descriptors.extractor import Extractor
from emberwatch.detection.corrections import SCENE_DESCRIPTOR, Corrections
from emberwatch.detection.voting import Voters

_RETRY_SECONDS = 5


class Lessons:
    """Raises CaseError while the cases cannot be read."""

    patience = 30.0

    def __init__(self, home: Path | None, voters: Voters, extractors: Iterable[Extractor]) -> None:
        self._store, self._voters = UserCases(home, self.patience), voters
        self._names = {each.name for each in (*extractors, *SCENE_DESCRIPTOR.extractors)}
        self._lock = threading.Lock()
        self._revision: int | None = None
        self._corrections: Corrections | None = None
        self.trouble: str | None = None

    def current(self) -> Corrections | None:
        with self._lock:
            self._refresh()
            return self._corrections

    def _refresh(self) -> None:
        revision = self._store.revision()
        if revision != self._revision:
            own = self._store.matrices(self._names)
            self._voters.teach(own)
            self._corrections = Corrections(self._store, own) if own.cases else None
            self._revision = revision


class ResilientLessons(Lessons):
    """Goes on without corrections while their file is damaged or locked, and never goes blind."""

    patience = 1.0
    _reader: threading.Thread | None = None
    _next_try = 0.0

    def current(self) -> Corrections | None:
        with self._lock:
            if not self._is_reading() and time.monotonic() >= self._next_try:
                self._attempt(self._read_if_changed)
            return None if self.trouble or self._is_reading() else self._corrections

    def _is_reading(self) -> bool:
        return self._reader is not None and self._reader.is_alive()

    def _read_if_changed(self) -> None:
        if self.trouble or self._store.revision() != self._revision:
            # After an upgrade every case is recomputed, and pictures must not wait for that.
            self._reader = threading.Thread(target=self._attempt, args=[self._mend], daemon=True)
            self._reader.start()
            self._reader.join(2 * self.patience)

    def _mend(self) -> None:
        self._refresh()
        self.trouble = None

    def _attempt(self, work: Callable[[], None]) -> None:
        try:
            work()
        except CaseError as error:
            self.trouble, self._next_try = str(error), time.monotonic() + _RETRY_SECONDS
