"""A folder as a source: a thread that finds files, and threads that judge them."""

import threading
import time
from collections.abc import Collection
from contextlib import closing

from emberwatch.sources.folders.inbox import Inbox, Lane
from emberwatch.sources.folders.intake import Intake
from emberwatch.sources.folders.ledger import Ledger
from emberwatch.sources.folders.patience import NO_VERDICT, Patience
from emberwatch.sources.folders.reader import Reader
from emberwatch.sources.folders.roles import Judge, Recorder
from emberwatch.sources.folders.surveyor import Surveyor
from emberwatch.sources.source import Glimpse, Health, Listener, State

# A folder that is back within this time is not worth an alert.
GRACE_SECONDS = 1.5
STOP_SECONDS = 2.0


class Folder:
    """Implements `sources.source.Source`. `name` is its absolute path.

    Folders in `skipped`, such as the home and other watched folders, are left out.
    """

    # Its pictures are in the journal, so none is held in memory.
    latest: Glimpse | None = None

    def __init__(
        self,
        name: str,
        judge: Judge,
        recorder: Recorder,
        listener: Listener,
        skipped: Collection[str] = (),
    ) -> None:
        self.name = name
        self._listener = listener
        self._inbox = Inbox()
        self._patience = Patience()
        self._health = Health(State.STARTING)
        self._well_at = -float("inf")
        self._telling = threading.Lock()
        ledger = Ledger(name, recorder.journal.files, judge.verdicts)
        mounts, intake = recorder.journal.home / "mounts", Intake(ledger, self._inbox)
        self._surveyor = Surveyor(name, skipped, mounts, intake, self._patience)
        reader = Reader(judge, recorder, ledger, self._inbox, self._patience, self._surveyor.unsee)
        self._threads = [threading.Thread(target=self._survey, name="surveyor", daemon=True)] + [
            threading.Thread(target=reader.serve, args=[lane], name=lane.name.lower(), daemon=True)
            for lane in (Lane.FRESH, *Lane)
        ]

    @property
    def alive(self) -> bool:
        return all(thread.is_alive() for thread in self._threads)

    @property
    def waiting(self) -> int:
        """How many files wait for a first or second look."""
        return len(self._inbox)

    @property
    def judging_has_hung(self) -> bool:
        return self._patience.fault == NO_VERDICT

    def start(self) -> None:
        self._inbox.pause(True)
        for thread in self._threads:
            thread.start()

    def tick(self) -> None:
        """Call once a second: a thread that hangs on a dead mount cannot say so itself."""
        self._patience.tick()
        self._tell()

    def stop(self) -> None:
        self._inbox.close()
        self._surveyor.stop()
        deadline = time.monotonic() + STOP_SECONDS
        for thread in filter(threading.Thread.is_alive, self._threads):
            thread.join(max(0, deadline - time.monotonic()))

    def _survey(self) -> None:
        with closing(self._surveyor) as surveyor:
            while not surveyor.stopping:
                self._found(surveyor.check_root())
                if not surveyor.offline:
                    self._found(surveyor.survey())
                surveyor.rest()

    def _found(self, health: Health | None) -> None:
        self._inbox.pause(self._surveyor.offline)
        if health and not health.state.is_fault:
            self._well_at = time.monotonic()
        if health and (health.state is State.OK or self._grace_is_over):
            self._health = health
            self._tell()

    @property
    def _grace_is_over(self) -> bool:
        return time.monotonic() - self._well_at > GRACE_SECONDS

    def _tell(self) -> None:
        with self._telling:
            if not self._inbox.closed:
                self._listener.report_health(self.name, self._patience.fault or self._health)
