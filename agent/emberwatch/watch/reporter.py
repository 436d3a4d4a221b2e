"""Where findings and health go: first to the journal, then out as events."""

import logging
import threading
import time
from collections.abc import Mapping

from emberwatch.journal.health import JOURNAL
from emberwatch.journal.journal import Journal
from emberwatch.journal.records import Alert, AlertKind, SeenPicture, Sighting
from emberwatch.sources.source import Health, State
from emberwatch.verdicts import Judgement, Verdict
from emberwatch.watch.events import Announcer, Event, EventHandler, Promise, event
from emberwatch.watch.plan import Planned

log = logging.getLogger(__name__)

SYSTEM = "system"
STARTING = Health(State.STARTING)


class Reporter:
    """Implements `source.Listener` and `roles.Recorder`. Any thread may call it.

    A name that is not a planned source is a part of the agent itself, such as `disk`.
    """

    def __init__(self, journal: Journal, on_event: EventHandler | None) -> None:
        self.journal = journal
        self.health: dict[str, Health] = {}
        sources = journal.health.sources()
        self.last_pictures = {each.name: each.last_picture for each in sources if each.last_picture}
        self._plan: Mapping[str, Planned] = {}
        self._announcer = Announcer(on_event)
        self._promise = Promise(journal.home)
        # Keeps a picture's event ahead of its alert's.
        self._in_order = threading.RLock()

    def follow(self, plan: Mapping[str, Planned]) -> None:
        """These are the sources from now on."""
        with self._in_order:
            for name in self._plan.keys() - plan.keys():
                self.health.pop(name, None)
                self.last_pictures.pop(name, None)
            self._plan = plan
            for name in plan.keys() - self.health.keys():
                self.report_health(name, STARTING)
            self.journal.health.keep_only(list(self.health))

    def report_ready(self, console: str | None) -> None:
        sources = [planned.label for planned in self._plan.values()]
        self._announcer.open(event("ready", None, console=console, sources=sources))
        if broken := self._promise.broken():
            with self._promise.of(broken):
                self._announcer.announce(broken)

    def record(self, sighting: Sighting, second_look: bool = False) -> int:
        """A second look has an event only if it finds what the first did not."""
        judgement, path = sighting.judgement, sighting.file.path if sighting.file else None
        if second_look and not judgement.verdict.alarms:
            return self.journal.record(sighting).picture
        stage = "done" if second_look else "pending" if judgement.wants_second_look else None
        extra = {"backlog": sighting.backlog, "second_look": stage}
        news = self._picture_event(sighting.source, path, judgement, sighting.leaf, extra)
        with self._in_order, self._promise.of(news):
            recorded = self.journal.record(sighting)
            self._announcer.announce(news)
        if sighting.source in self._plan:
            self.last_pictures[sighting.source] = time.time()
        return recorded.picture

    def retell(self, picture: SeenPicture) -> None:
        verdict = picture.verdict or Verdict.CLEAR
        judgement = Judgement(
            verdict, picture.score, picture.box, taken=picture.taken, place=picture.place
        )
        extra = {"backlog": False, "second_look": None}
        self._announcer.announce(
            self._picture_event(picture.source, picture.path, judgement, None, extra)
        )

    def report_frame(self, source: str, judgement: Judgement) -> None:
        self.record(Sighting(source, judgement))

    def report_health(self, source: str, health: Health) -> None:
        if self.health.get(source) == health:
            return
        with self._in_order:
            earlier = self.health.get(source, STARTING)
            self.health[source] = health
            kind = self._plan[source].kind if source in self._plan else SYSTEM
            self.journal.health.report(source, health.state, health.detail, kind)
            is_expected = kind == SYSTEM and earlier == STARTING and not health.state.is_fault
            if health.state not in (earlier.state, State.STARTING) and not is_expected:
                self._announce_health(source, health.state, health.detail)

    def report_alert(self, alert: Alert) -> None:
        """The dispatcher's `announce`: it counts the alert as delivered once this returns."""
        if alert.kind not in (AlertKind.HEALTH, AlertKind.RECOVERY):
            fields = {**alert.as_json(), "source": self._label(alert.source)}
            if alert.kind is AlertKind.UNREADABLE:
                fields["verdict"] = Verdict.UNREADABLE
            log.info("alert %s: %a", alert.id, alert.title)
            with self._in_order:
                news = event("alert", None, **fields)
            self._announcer.announce_surely(news)
        elif alert.source == JOURNAL:
            self._announce_health(JOURNAL, str(alert.state), alert.detail)

    def report_channel(self, channel: str, error: str | None) -> None:
        """The dispatcher's `on_trouble`."""
        self._announcer.announce(event("delivery", channel, error=error))

    def stop(self) -> None:
        self._announcer.stop()

    def _announce_health(self, source: str, state: str, detail: str) -> None:
        log.info("%a is %s %a", source, state, detail)
        self._announcer.announce(event("health", self._label(source), state=state, detail=detail))

    def _picture_event(
        self,
        source: str,
        path: str | None,
        judgement: Judgement,
        leaf: Mapping[str, object] | None,
        extra: Mapping[str, object],
    ) -> Event:
        # A leaf was not checked for fire, so it is not called clear.
        fields = {**judgement.as_json(), **({"verdict": "leaf", **leaf} if leaf else {}), **extra}
        planned = self._plan.get(source)
        shown = planned.shown_path(path) if planned else path
        return event("picture", self._label(source), path=shown, **fields)

    def _label(self, source: str) -> str:
        return self._plan[source].label if source in self._plan else source
