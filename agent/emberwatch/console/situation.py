"""The one thing that the board says, and the facts behind it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING, NamedTuple

from emberwatch.journal.connections import JournalUnavailable
from emberwatch.journal.records import Incident, IncidentState
from emberwatch.settings import FolderMode, FolderSettings
from emberwatch.sources.source import Health, State
from emberwatch.verdicts import Verdict

if TYPE_CHECKING:
    from emberwatch.watch.agent import Agent
    from emberwatch.watch.snapshot import SourceView

# Fewer than this are gone in a moment, and must not make the headline flicker.
BACKLOG = 20


class Standing(Enum):
    """Each with its headline, its tone in the style sheets, and its icon."""

    FIRE = ("FIRE", "fire", "fire")
    SMOKE = ("SMOKE", "smoke", "smoke")
    BLIND = ("NOT WATCHING", "blind", "blind")
    STARTING = ("Starting", "neutral", "waiting")
    CHECKING = ("Checking", "neutral", "waiting")
    CLEAR = ("All clear", "clear", "clear")

    def __init__(self, headline: str, tone: str, icon: str) -> None:
        self.headline, self.tone, self.icon = headline, tone, icon
        self.loud = headline.isupper()


class Fault(NamedTuple):
    name: str
    health: Health


@dataclass(frozen=True)
class Situation:
    """`incidents` are the most pressing of those not ended, and `counts` covers them all."""

    sources: Sequence[SourceView]
    # What leaves a fire unseen, and what is wrong without doing so.
    faults: Sequence[Fault]
    warnings: Sequence[Fault]
    incidents: Sequence[Incident]
    counts: dict[tuple[IncidentState, Verdict], int]

    @property
    def watched(self) -> list[SourceView]:
        """The sources that look for fire and have more to show."""
        return [s for s in self.sources if looks_for_fire(s) and s.health.state is not State.ENDED]

    @property
    def waiting(self) -> int:
        return sum(source.waiting for source in self.watched)

    @property
    def behind(self) -> bool:
        return self.waiting >= BACKLOG

    @property
    def ringing(self) -> list[Incident]:
        return [incident for incident in self.incidents if incident.ringing]

    @property
    def working(self) -> int:
        """How many of the watched sources are known to see."""
        faulty = {fault.name for fault in self.faults}
        blind_to_all = faulty - {source.name for source in self.sources}
        return 0 if blind_to_all else sum(s.health.state is State.OK for s in self.watched)

    @property
    def active(self) -> int:
        return sum(self.counts.values())

    @property
    def leading(self) -> Incident | None:
        """The incident to show: one that rings comes first, as nobody has seen it yet."""
        return self.incidents[0] if self.incidents else None

    @property
    def standing(self) -> Standing:
        """Fire outranks blindness, and "all clear" is said only when nothing else can be."""
        if verdicts := {verdict for _, verdict in self.counts}:
            return Standing.FIRE if Verdict.FIRE in verdicts else Standing.SMOKE
        if self.faults or not self.watched:
            return Standing.BLIND
        if any(source.health.state is State.STARTING for source in self.watched):
            return Standing.STARTING
        return Standing.CHECKING if self.behind else Standing.CLEAR


def looks_for_fire(source: SourceView) -> bool:
    return (
        not isinstance(source.settings, FolderSettings) or source.settings.mode is FolderMode.FIRE
    )


def situation_of(agent: Agent) -> Situation:
    snapshot = agent.snapshot()
    broken = [source for source in snapshot.sources if source.health.state.is_fault]
    faults = [Fault(source.name, source.health) for source in broken if looks_for_fire(source)]
    warnings = [Fault(name, health) for name, health in snapshot.faults.items()]
    if not snapshot.alive:
        faults.insert(0, Fault("Emberwatch", Health(State.STALLED, "it has stopped judging")))
    try:
        incidents, counts = agent.journal.incidents.active(), agent.journal.incidents.counts()
    except JournalUnavailable as error:
        faults.append(Fault("Journal", Health(State.UNREADABLE, str(error))))
        incidents, counts = [], {}
    return Situation(snapshot.sources, faults, warnings, incidents, counts)
