"""Noticing that a thread has hung, which it cannot report itself."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from emberwatch.sources.source import Health, State

NO_ANSWER = Health(State.STALLED, "The folder does not answer.")
NO_VERDICT = Health(State.CRASHED, "The judging of a picture has hung.")
SECONDS = {NO_ANSWER: 15, NO_VERDICT: 150}


class Patience:
    """Time is counted in calls of `tick`, so that a laptop's sleep is not taken for a hang."""

    def __init__(self) -> None:
        self._ticks = 0
        self._waits: dict[int, tuple[int, Health]] = {}

    @contextmanager
    def waiting(self, fault: Health) -> Iterator[None]:
        """`fault` applies if this block takes too long."""
        self._waits[threading.get_ident()] = self._ticks, fault
        try:
            yield
        finally:
            del self._waits[threading.get_ident()]

    def renew(self) -> None:
        """The calling thread, inside `waiting`, has got somewhere."""
        thread = threading.get_ident()
        self._waits[thread] = self._ticks, self._waits[thread][1]

    def tick(self) -> None:
        """Call once a second."""
        self._ticks += 1

    @property
    def fault(self) -> Health | None:
        waits = list(self._waits.values())
        return next((f for since, f in waits if self._ticks - since > SECONDS[f]), None)
