"""The running sources, kept in step with the plan, and built anew when they die."""

import logging
import time
from collections.abc import Callable, Iterable, Mapping
from threading import Thread

from emberwatch.errors import EmberwatchError
from emberwatch.sources.folders.folder import Folder
from emberwatch.sources.source import Health, Source, State
from emberwatch.watch.plan import Planned
from emberwatch.watch.reporter import Reporter

log = logging.getLogger(__name__)

REBUILD_SECONDS = 10
# A camera reports its own silence sooner than this, unless its thread has hung.
SILENT_TICKS = 40
CRASHED = Health(State.CRASHED, "It failed inside Emberwatch, and will be started again.")


class Roster:
    """One thread at a time may change it; any may read `sources`."""

    def __init__(self, build: Callable[[Planned], Source], reporter: Reporter) -> None:
        self._build, self._reporter = build, reporter
        self.plan: Mapping[str, Planned] = {}
        self.sources: Mapping[str, Source] = {}
        self._failed_at: dict[str, float] = {}
        self._silences: dict[Source, tuple[float, int]] = {}

    @property
    def folders(self) -> list[Folder]:
        return [source for source in self.sources.values() if isinstance(source, Folder)]

    def last_picture(self, name: str) -> float | None:
        """When a source last gave one."""
        source = self.sources.get(name)
        latest = source.latest if source else None
        return latest.time if latest else self._reporter.last_pictures.get(name)

    def retire(self, plan: Mapping[str, Planned]) -> None:
        """Adopt a plan, and stop the sources that are not in it just as they are."""
        changed = [name for name, planned in self.plan.items() if plan.get(name) != planned]
        self.plan = plan
        self._failed_at.clear()
        self._stop(changed)

    def build_missing(self) -> list[Source]:
        """The planned sources that are not running, ready to `start`."""
        before = time.monotonic() - REBUILD_SECONDS
        due = [name for name in self.plan if self._failed_at.get(name, before) <= before]
        built = (self._try_to_build(name) for name in due if name not in self.sources)
        return [source for source in built if source]

    def start(self, sources: Iterable[Source]) -> None:
        for source in sources:
            source.start()
            self.sources = {**self.sources, source.name: source}

    def tick(self) -> None:
        """Call once a second."""
        self._count_silences()
        for name, source in self.sources.items():
            if not source.alive or self._silences.get(source, (0, 0))[1] > SILENT_TICKS:
                self._fail(name, CRASHED)
                self._stop([name])
        self.start(self.build_missing())
        for folder in self.folders:
            folder.tick()

    def _count_silences(self) -> None:
        """For each camera that claims to be well: its last frame's time, and the ticks since."""
        earlier, self._silences = self._silences, {}
        for name, source in self.sources.items():
            if (latest := source.latest) and self._reporter.health[name].state is State.OK:
                when, ticks = earlier.get(source, (0, 0))
                self._silences[source] = latest.time, ticks + 1 if when == latest.time else 0

    def _try_to_build(self, name: str) -> Source | None:
        try:
            return self._build(self.plan[name])
        except EmberwatchError as error:
            self._fail(name, Health(State.MISCONFIGURED, str(error)))
        except Exception:
            log.exception("%a could not be started", name)
            self._fail(name, CRASHED)
        return None

    def _fail(self, name: str, health: Health) -> None:
        self._failed_at[name] = time.monotonic()
        self._reporter.report_health(name, health)

    def _stop(self, names: list[str]) -> None:
        """All at once, since each may take a few seconds."""
        stoppers = [Thread(target=self.sources[n].stop) for n in names if n in self.sources]
        self.sources = {name: each for name, each in self.sources.items() if name not in names}
        for stopper in stoppers:
            stopper.start()
        for stopper in stoppers:
            stopper.join()
