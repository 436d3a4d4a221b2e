"""The journal as the rest of Emberwatch, and a user's script, sees it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Self

from emberwatch.journal import pruning, timers
from emberwatch.journal.actions import Actions
from emberwatch.journal.clock import Clock
from emberwatch.journal.evidence import Evidence
from emberwatch.journal.files import Files
from emberwatch.journal.health import JOURNAL, OK, Health
from emberwatch.journal.incidents import Incidents
from emberwatch.journal.outbox import Outbox
from emberwatch.journal.pictures import Pictures
from emberwatch.journal.recording import Entry
from emberwatch.journal.records import Alert, Recorded, Sighting
from emberwatch.journal.store import Store
from emberwatch.journal.vectors import Vectors
from emberwatch.paths import user_home

if TYPE_CHECKING:
    from emberwatch.pictures.isolated import IsolatedDecoder

RETRY_FILE_S = 5
# A lock that passes sooner than this is not worth a notification.
BRIEF_TROUBLE_S = 10
STAND_IN_BYTES = 32_000_000


class Journal:
    """Safe to use from many threads, and from other processes beside the agent.

    The agent, which holds the home's lock, opens it as `resilient`: if the file is locked,
    full or damaged it then works on in memory, says so, and catches up when it can. Anyone
    else gets `JournalUnavailable`.
    """

    def __init__(
        self,
        home: Path | None = None,
        resilient: bool = False,
        clock: Clock | None = None,
        decoder: "IsolatedDecoder | None" = None,
    ) -> None:
        self.home = home or user_home()
        self.path = self.home / "journal.db"
        self._clock = clock or Clock()
        self._store = Store(self.path, resilient, self._clock.now)
        self._troubled_since: float | None = None
        self._retried = -float("inf")
        self.files = Files(self._store)
        self.pictures = Pictures(self._store)
        self.vectors = Vectors(self._store)
        self.evidence = Evidence(self._store, self.pictures, decoder)
        self.incidents = Incidents(self._store)
        self.actions = Actions(self._store, self.incidents, self.pictures, self.evidence)
        self.health = Health(self._store)
        self.outbox = Outbox(self._store)

    def record(self, sighting: Sighting) -> Recorded:
        """Store a picture, its incident and its alert in one transaction."""
        self._follow_clock()
        recorded = self._store.write(Entry(sighting, self._clock.now()).write)
        if recorded.alert:
            self._store.notify()
        return recorded

    def finish_backlog(self, source: str) -> Alert | None:
        """Sum up the incidents that did not alert at once."""
        alert = self._store.write(timers.finish_backlog, source, self._clock.now())
        self._store.notify()
        return alert

    def tick(self) -> list[Alert]:
        """Remind, end and sum up whatever is due. The dispatcher calls it every second or two."""
        self._look_after_file()
        self._follow_clock()
        alerts = self._store.write(timers.advance, self._clock.now())
        if alerts:
            self._store.notify()
        return alerts

    def prune(self, budget_bytes: int) -> None:
        """Hold the journal, logs and caches to a budget: see `pruning` for what is kept."""
        left = budget_bytes - pruning.prune_files(self.home, budget_bytes)
        pruning.prune_rows(self._store.write, left, self._clock.now())

    def revision(self) -> int:
        """Changes whenever any process writes."""
        return self._store.revision()

    def subscribe(self, listener: Callable[[], None]) -> None:
        """Have `listener` called after this object stores an alert or a person's action."""
        self._store.listeners.append(listener)

    def unsubscribe(self, listener: Callable[[], None]) -> None:
        self._store.listeners = [other for other in self._store.listeners if other != listener]

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _follow_clock(self) -> None:
        if jump := self._clock.jump():
            self._store.write(timers.shift, jump)

    def _look_after_file(self) -> None:
        store, now = self._store, self._clock.steady()
        store.check_file()
        if store.trouble and now - self._retried >= RETRY_FILE_S:
            self._retried = now
            store.recover()
        if store.set_aside:
            detail = f"It was set aside as {store.set_aside.name}, and a new one was begun."
            store.set_aside = None
            self.health.report(JOURNAL, "damaged", detail, "system")
        self._report_trouble(now)

    def _report_trouble(self, now: float) -> None:
        trouble = self._store.trouble
        if trouble is None:
            self._troubled_since = None
            if any(source.name == JOURNAL for source in self.health.sources()):
                self.health.report(JOURNAL, OK, kind="system")
            return
        self._troubled_since = self._troubled_since or now
        pruning.prune_rows(self._store.write, STAND_IN_BYTES, self._clock.now())
        if now - self._troubled_since >= BRIEF_TROUBLE_S:
            detail = f"Alerts still go out, but nothing is saved: {trouble}."
            self.health.report(JOURNAL, trouble.fault, detail, "system")
