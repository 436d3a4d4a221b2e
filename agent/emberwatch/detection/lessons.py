"""Keeps a detector up with the user's cases, whichever process changes them."""

import threading
from collections.abc import Iterable

from emberwatch.cases.labels import CaseError
from emberwatch.cases.user import UserCases
from emberwatch.descriptors.extractor import Extractor
from emberwatch.detection.corrections import SCENE_DESCRIPTOR, Corrections
from emberwatch.detection.voting import Voters

_PATIENCE_SECONDS = 2.0


class Lessons:
    """Raises CaseError while the cases cannot be read."""

    def __init__(self, store: UserCases, voters: Voters, extractors: Iterable[Extractor]) -> None:
        self._store, self._voters = store, voters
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

    _reader: threading.Thread | None = None

    def current(self) -> Corrections | None:
        with self._lock:
            if self._reader is None or not self._reader.is_alive():
                self._reader = threading.Thread(target=self._try_refresh, daemon=True)
                self._reader.start()
                # Once it is known to be slow, no other picture waits for it.
                self._reader.join(0 if self.trouble else _PATIENCE_SECONDS)
            return None if self.trouble or self._reader.is_alive() else self._corrections

    def _try_refresh(self) -> None:
        try:
            self._refresh()
            self.trouble = None
        except CaseError as error:
            self.trouble = str(error)
