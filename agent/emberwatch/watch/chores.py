"""Work that the agent repeats, each on a thread of its own so that none delays another."""

import logging
import threading
from collections.abc import Callable

from emberwatch.sources.source import Health, Listener, State

log = logging.getLogger(__name__)

LATE_TICKS = 30
STOP_SECONDS = 2


class Chores:
    """A chore that raises is reported under its name, and is done again as usual."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []
        self._ticks = 0
        self._vital: dict[str, int] = {}

    @property
    def on_time(self) -> bool:
        """Whether each vital chore has been done within the last LATE_TICKS."""
        return all(self._ticks - done < LATE_TICKS for done in list(self._vital.values()))

    def count_tick(self) -> None:
        """Lateness is counted and not timed, so that a laptop's sleep is not taken for a hang."""
        self._ticks += 1

    def start(
        self, name: str, seconds: float, work: Callable[[], None], vital: bool = False
    ) -> None:
        """Do `work` now, and again after each rest of `seconds`."""
        if vital:
            self._vital[name] = self._ticks
        thread = threading.Thread(target=self._repeat, args=[name, seconds, work], daemon=True)
        thread.name = name
        thread.start()
        self._threads.append(thread)

    def stop(self) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join(STOP_SECONDS)

    def _repeat(self, name: str, seconds: float, work: Callable[[], None]) -> None:
        failing = False
        while not self._stopping.is_set():
            error = _error_of(work)
            if bool(error) != failing:
                failing = bool(error)
                self._report(name, error)
            if name in self._vital:
                self._vital[name] = self._ticks
            self._stopping.wait(seconds)

    def _report(self, name: str, error: Exception | None) -> None:
        if error:
            log.error("%s failed", name, exc_info=error)
        failed = Health(State.CRASHED, "It failed, and is tried again. The log has the details.")
        self._listener.report_health(f"{name} task", failed if error else Health(State.OK))


def _error_of(work: Callable[[], None]) -> Exception | None:
    try:
        work()
    except Exception as error:
        return error
    return None
