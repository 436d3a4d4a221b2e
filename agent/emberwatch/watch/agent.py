"""The daemon: it owns the journal, the detector, the dispatcher and the sources."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

from emberwatch.alerts.dispatch import Dispatcher
from emberwatch.detection.detector import Detector
from emberwatch.journal.journal import Journal
from emberwatch.journal.records import FileFacts, Sighting
from emberwatch.paths import user_home
from emberwatch.pictures.isolated import IsolatedDecoder
from emberwatch.settings import CameraSettings, FolderMode, Settings, SettingsError
from emberwatch.sources.folders.folder import Folder
from emberwatch.sources.folders.roles import Judge
from emberwatch.sources.source import Glimpse, Health, Source, State
from emberwatch.watch import presence
from emberwatch.watch.chores import Chores
from emberwatch.watch.events import EventHandler
from emberwatch.watch.judges import FireJudge, LeafJudge, warm_up
from emberwatch.watch.logs import logging_to
from emberwatch.watch.machine import Insomnia
from emberwatch.watch.plan import CASES, SETTINGS, Planned, parse_sources, plan_sources
from emberwatch.watch.reporter import STARTING, Reporter
from emberwatch.watch.roster import Roster
from emberwatch.watch.settings_watch import SettingsWatch
from emberwatch.watch.snapshot import Snapshot, SourceView
from emberwatch.watch.upkeep import Upkeep

if TYPE_CHECKING:
    from emberwatch.leaves.identifier import LeafIdentifier


class Agent:
    """Watches `sources`, as `emberwatch watch` takes them, and those in the settings.

    Making one takes the home's lock, or raises `AlreadyRunning`. `start` begins the watch on
    threads of its own, and `stop`, or leaving a `with` block, ends it. `incident_url` gives the
    page that a click on a notification opens.
    """

    def __init__(
        self,
        sources: Iterable[str | Path] = (),
        *,
        home: Path | None = None,
        on_event: EventHandler | None = None,
        incident_url: Callable[[str], str | None] | None = None,
    ) -> None:
        self.home = (home or user_home()).absolute()
        self._arguments = parse_sources(sources)
        self._settings_listeners: list[Callable[[Settings], None]] = []
        self._changing = threading.RLock()
        self._started = False
        self._insomnia = Insomnia()
        self._leaf_identifiers = lru_cache(4)(self._load_leaf_identifier)
        with ExitStack() as stack:
            self._open(stack)
            self._reporter = Reporter(self.journal, on_event)
            stack.callback(self._reporter.stop)
            self._closing = stack.pop_all()
        self._roster = Roster(self._build, self._reporter)
        self._chores = Chores(self._reporter)
        self._upkeep = Upkeep(self._reporter, self._roster, lambda: self.settings, self._is_working)
        self.dispatcher = Dispatcher(
            self.journal,
            self.settings,
            announce=self._reporter.report_alert,
            on_trouble=self._reporter.report_channel,
            incident_url=incident_url,
        )

    def _open(self, stack: ExitStack) -> None:
        self._lock = presence.claim(self.home)
        stack.callback(self._lock.release)
        presence.beat(self.home)
        stack.enter_context(logging_to(self.home))
        self._settings_file = SettingsWatch(self.home)
        self.settings = self._settings_file.load()
        self.decoder = stack.enter_context(IsolatedDecoder())
        self.detector = Detector(
            None, self.settings.sensitivity, self.home, self.decoder.load_frames, resilient=True
        )
        self.journal = stack.enter_context(Journal(self.home, resilient=True, decoder=self.decoder))

    def start(self, console: str | None = None) -> Self:
        """Begin to watch. `console` is the URL that the `ready` event names."""
        with self._changing:
            self.dispatcher.start()
            self._adopt(self.settings)
            # Before `ready`: a folder takes what is older than itself for a backlog.
            sources = self._roster.build_missing()
            self._started = True
            self._reporter.report_ready(console)
            self._roster.start(sources)
            self._upkeep.start(self._chores)
            self._chores.start("tending", 1, self._tend_sources, vital=True)
            self._chores.start("cases", 5, self._check_cases)
            presence.note_started(self.home)
        return self

    def stop(self) -> None:
        self._chores.stop()
        with self._changing, self._closing:
            started, self._started = self._started, False
            if started:
                self._upkeep.note_last_pictures()
            self._roster.retire({})
            self._insomnia.set(False)
            if started:
                self.dispatcher.stop()
                self.journal.health.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def snapshot(self) -> Snapshot:
        plan, health = self._roster.plan, dict(self._reporter.health)
        faults = {n: each for n, each in health.items() if n not in plan and each.state.is_fault}
        return Snapshot(self._is_working(), tuple(map(self._view, plan.values())), faults)

    def glimpse(self, name: str) -> Glimpse | None:
        """A camera's newest frame. A folder's pictures are in the journal."""
        source = self._roster.sources.get(name)
        return source.latest if source else None

    def submit(self, data: bytes, name: str, source: str) -> int:
        """Judge an uploaded picture, both looks at once, and return its id in the journal."""
        judgement = self.detector.judge(data, thorough=True)
        file = FileFacts(name, len(data), None, hashlib.sha256(data).hexdigest()[:32])
        return self._reporter.record(Sighting(source, judgement, file))

    def leaf_identifier(self, model: str | Path | None = None) -> LeafIdentifier:
        """For the starter model, or another. It is loaded once."""
        return self._leaf_identifiers(Path(model) if model else None)

    def on_settings(self, listener: Callable[[Settings], None]) -> None:
        """Have `listener` called with the new settings, whenever they have changed."""
        self._settings_listeners.append(listener)

    def reload_settings(self) -> None:
        """Apply the file now. If it is broken, the old settings stay and this raises."""
        with self._changing:
            try:
                settings = self._settings_file.load()
            except SettingsError as error:
                fault = Health(State.MISCONFIGURED, f"The old settings still apply. {error}")
                self._reporter.report_health(SETTINGS, fault)
                raise
            self._reporter.report_health(SETTINGS, Health(State.OK))
            if settings != self.settings:
                self._apply(settings)

    def _check_cases(self) -> None:
        trouble = self.detector.case_trouble()
        fault = Health(State.UNREADABLE, f"Watching goes on without your corrections: {trouble}")
        self._reporter.report_health(CASES, fault if trouble else Health(State.OK))

    def _apply(self, settings: Settings) -> None:
        self.settings = settings
        self.detector.sensitivity = settings.sensitivity
        self._leaf_identifiers.cache_clear()
        self.dispatcher.configure(settings)
        if self._started:
            self._adopt(settings)
            self._roster.start(self._roster.build_missing())
        for listener in self._settings_listeners:
            listener(settings)

    def _adopt(self, settings: Settings) -> None:
        plan = plan_sources(self._arguments, settings, self.home)
        self._roster.retire(plan)
        self._reporter.follow(plan)
        if any(planned.kind == "folder" for planned in plan.values()):
            threading.Thread(target=warm_up, args=[self.decoder], daemon=True).start()
        self._insomnia.set(settings.keep_awake and bool(plan))

    def _build(self, planned: Planned) -> Source:
        settings, reporter = planned.settings, self._reporter
        if isinstance(settings, CameraSettings):
            from emberwatch.sources.cameras.camera import Camera

            return Camera(settings, self.detector, reporter)
        judge: Judge = FireJudge(self.detector)
        if settings.mode is FolderMode.LEAVES:
            judge = LeafJudge(self.leaf_identifier(settings.leaf_model))
        return Folder(planned.name, judge, reporter, reporter, {str(self.home), *planned.inner})

    def _load_leaf_identifier(self, model: Path | None) -> LeafIdentifier:
        from emberwatch.leaves.identifier import LeafIdentifier

        return LeafIdentifier(model, load=self.decoder.load_frames)

    def _tend_sources(self) -> None:
        with self._changing:
            if not self._started:
                return
            if self._settings_file.has_changed():
                with suppress(SettingsError):
                    self.reload_settings()
            self._roster.tick()
            presence.renew(self._lock)

    def _is_working(self) -> bool:
        hung = any(folder.judging_has_hung for folder in self._roster.folders)
        return self._started and self.dispatcher.alive and self._chores.on_time and not hung

    def _view(self, planned: Planned) -> SourceView:
        name, source = planned.name, self._roster.sources.get(planned.name)
        health = self._reporter.health.get(name, STARTING)
        waiting = source.waiting if isinstance(source, Folder) else 0
        origin = planned.given, planned.from_command_line
        return SourceView(
            name, planned.kind, health, self._roster.last_picture(name), waiting, *origin
        )
