"""Whether a home's agent is watching, as any other process can tell."""

import time
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from pathlib import Path

from emberwatch.errors import EmberwatchError
from emberwatch.journal.health import NOT_FAULTS, OK
from emberwatch.journal.journal import Journal
from emberwatch.journal.records import ChannelHealth, IncidentState, SourceHealth
from emberwatch.journal.wording import counted, iso_time
from emberwatch.paths import user_home
from emberwatch.watch import presence

HUNG_SECONDS = 30
# The agent notes its state every 5 s.
STALE_SECONDS = 30
# A beat is due every 2 s. Waiting for one tells a hang from a clock that has just been set.
_NEXT_BEAT_SECONDS = 3


class AgentState(StrEnum):
    RUNNING = "running"
    HUNG = "hung"
    STOPPED = "stopped"


@dataclass(frozen=True)
class Status:
    """`sources` holds the agent's own parts too, such as `disk`, while they have a fault."""

    agent: AgentState
    sources: tuple[SourceHealth, ...] = ()
    channels: tuple[ChannelHealth, ...] = ()
    # Incidents that nobody has acknowledged.
    open_incidents: int = 0
    journal_error: str | None = None

    @property
    def problems(self) -> list[str]:
        """Why a fire might now go unnoticed."""
        if self.agent is not AgentState.RUNNING:
            return [
                f"the agent {'has hung' if self.agent is AgentState.HUNG else 'is not running'}"
            ]
        if self.journal_error:
            return [self.journal_error]
        live = [s for s in self.sources if s.kind != "system" and s.state != "ended"]
        return [
            *([] if live else ["no source is being watched"]),
            *(f"{s.name} is {s.state}" for s in self.sources if s.state not in (OK, "ended")),
            *(f"alerts are not reaching {c.name}" for c in self.channels if c.error),
        ]

    @property
    def exit_code(self) -> int:
        """Of health alone: an incident may stay open for days, and must not hide a fault."""
        return 2 if self.problems else 0

    @property
    def summary(self) -> str:
        fire = [f"{counted(self.open_incidents, 'incident')} not acknowledged"]
        return "; ".join((self.problems or ["watching"]) + (fire if self.open_incidents else []))

    def as_json(self) -> dict[str, object]:
        return {
            "agent": self.agent,
            "ok": not self.problems,
            "problems": self.problems,
            "open_incidents": self.open_incidents,
            "sources": [_source_json(source) for source in self.sources],
            "channels": [asdict(c) | {"delivered": iso_time(c.delivered)} for c in self.channels],
        }


def read_status(home: Path | None = None) -> Status:
    """Creates nothing in a home that has never been used."""
    home = home or user_home()
    agent = _agent_state(home)
    if not (home / "journal.db").exists():
        return Status(agent)
    try:
        with Journal(home) as journal:
            return _status_from(journal, agent)
    except EmberwatchError as error:
        return Status(agent, journal_error=str(error))


def _agent_state(home: Path) -> AgentState:
    if not presence.is_running(home):
        return AgentState.STOPPED
    beat = presence.last_beat(home)
    if beat and abs(time.time() - beat) < HUNG_SECONDS:
        return AgentState.RUNNING
    time.sleep(_NEXT_BEAT_SECONDS)
    return AgentState.HUNG if presence.last_beat(home) == beat else AgentState.RUNNING


def _status_from(journal: Journal, agent: AgentState) -> Status:
    sources = [
        s for s in journal.health.sources() if s.kind != "system" or s.state not in NOT_FAULTS
    ]
    if agent is not AgentState.RUNNING:
        sources = [
            replace(s, state="not watched", detail="") for s in sources if s.kind != "system"
        ]
    counts = journal.incidents.counts()
    unheeded = sum(count for (state, _), count in counts.items() if state is IncidentState.OPEN)
    channels = tuple(journal.outbox.channels())
    noted = journal.health.heartbeat()
    stale = noted is not None and not noted.stopped and time.time() - noted.beat > STALE_SECONDS
    error = (
        "the agent cannot write its journal: the disk is full, or it is locked" if stale else None
    )
    return Status(agent, tuple(sources), channels, unheeded, error)


def _source_json(source: SourceHealth) -> dict[str, object]:
    last = source.last_picture
    return {
        "source": source.name,
        "kind": source.kind,
        "state": source.state,
        "detail": source.detail,
        "since": iso_time(source.since),
        "last_picture": iso_time(last),
        "last_picture_age": None if last is None else round(max(0, time.time() - last), 1),
    }
