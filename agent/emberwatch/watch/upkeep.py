"""The agent looking after itself: its heartbeat, its disk, and the times when it did not run."""

from collections.abc import Callable

from emberwatch.settings import Settings
from emberwatch.sources.source import Health, State
from emberwatch.watch import machine, presence
from emberwatch.watch.chores import Chores
from emberwatch.watch.plan import AGENT, DISK
from emberwatch.watch.reporter import Reporter
from emberwatch.watch.roster import Roster

BEAT_SECONDS, BOOKKEEPING_SECONDS, PRUNING_SECONDS = 2, 5, 600


class Upkeep:
    """The heart beats only while `is_working`, so that a supervisor can tell a hung agent."""

    def __init__(
        self,
        reporter: Reporter,
        roster: Roster,
        settings: Callable[[], Settings],
        is_working: Callable[[], bool],
    ) -> None:
        self._reporter, self._roster, self._journal = reporter, roster, reporter.journal
        self._settings, self._is_working = settings, is_working

    def start(self, chores: Chores) -> None:
        last_run, gaps = self._journal.health.heartbeat(), machine.GapFinder()
        if last_run and not last_run.stopped:
            self._report_gap(machine.gap_health(State.CRASHED, last_run.beat))
        chores.start("heartbeat", BEAT_SECONDS, lambda: self._beat(gaps, chores))
        chores.start("bookkeeping", BOOKKEEPING_SECONDS, self._keep_books, vital=True)
        chores.start("pruning", PRUNING_SECONDS, self._prune)

    def note_last_pictures(self) -> None:
        """In the journal, for `status`."""
        times = {name: self._roster.last_picture(name) for name in self._roster.plan}
        self._journal.health.beat({name: when for name, when in times.items() if when})

    def _beat(self, gaps: machine.GapFinder, chores: Chores) -> None:
        if gap := gaps.gap():
            self._report_gap(gap)
        chores.count_tick()
        if self._is_working():
            presence.beat(self._journal.home)

    def _report_gap(self, gap: Health) -> None:
        """It is over by the time that it can be reported."""
        if self._roster.plan:
            self._reporter.report_health(AGENT, gap)
            self._reporter.report_health(AGENT, Health(State.OK))

    def _keep_books(self) -> None:
        machine.return_free_memory()
        self.note_last_pictures()
        disk = machine.disk_health(self._journal.home, self._reporter.health.get(DISK))
        self._reporter.report_health(DISK, disk)

    def _prune(self) -> None:
        self._journal.prune(self._settings().disk_budget_mb * 1_000_000)
