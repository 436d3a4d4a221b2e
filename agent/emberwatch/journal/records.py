"""The values that go into the journal and come out of it. Times are Unix seconds."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from emberwatch.errors import EmberwatchError
from emberwatch.journal.wording import iso_time
from emberwatch.verdicts import Box, Judgement, Neighbour, Place, Verdict


class NotInJournal(EmberwatchError):
    """No such picture, incident or action; it may have been pruned."""


@dataclass(frozen=True)
class FileFacts:
    """The file that was judged. An upload's `path` is only its name, and `mtime_ns` is None."""

    path: str
    size: int
    mtime_ns: int | None
    content_hash: str | None = None


@dataclass(frozen=True)
class Sighting:
    """A judged file, or, without `file`, a camera's frame on which several frames agreed."""

    source: str
    judgement: Judgement
    file: FileFacts | None = None
    # Of a backlog's incidents only the first alerts at once; the rest are summed up.
    backlog: bool = False
    # A species ranking as JSON. With it, the judgement gives only time, place and vectors.
    leaf: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class SeenPicture:
    """A row of `pictures`. `verdict` is None for a leaf, and `path` for a camera's frame."""

    id: int
    source: str
    path: str | None
    size: int | None
    mtime_ns: int | None
    content_hash: str | None
    verdict: Verdict | None
    score: float | None
    box: Box | None
    error: str | None
    seen: float
    taken: datetime | None
    place: Place | None
    neighbours: tuple[Neighbour, ...]
    leaf: Mapping[str, Any] | None
    label: Verdict | None
    user_case: str | None
    incident: str | None


class IncidentState(StrEnum):
    OPEN = "open"
    ACKNOWLEDGED = "acknowledged"
    ENDED = "ended"


class Outcome(StrEnum):
    """What a person made of an incident."""

    CONFIRMED = "confirmed"
    FALSE_ALARM = "false alarm"


@dataclass(frozen=True)
class Incident:
    """One fire. `verdict` is the worst seen, and `picture` the id of its best picture."""

    id: str
    source: str
    camera: bool
    state: IncidentState
    verdict: Verdict
    score: float
    picture: int
    pictures: int
    opened: float
    last_seen: float
    # When it last alerted as new or worse; None while a backlog holds that back.
    alerted: float | None
    taken: datetime | None
    place: Place | None
    acknowledged: float | None
    snoozed_until: float | None
    ended: float | None
    outcome: Outcome | None

    @property
    def ringing(self) -> bool:
        """Whether it still calls for someone's attention."""
        return self.state is IncidentState.OPEN and self.snoozed_until is None

    def as_json(self) -> dict[str, object]:
        times = ("opened", "last_seen", "acknowledged", "snoozed_until", "ended")
        return {
            "incident": self.id,
            "state": self.state,
            "verdict": self.verdict,
            "score": round(self.score, 4),
            "outcome": self.outcome,
            "source": self.source,
            "pictures": self.pictures,
            **{name: iso_time(getattr(self, name)) for name in times},
            "taken": self.taken and self.taken.isoformat(),
            "place": self.place and self.place._asdict(),
        }


class AlertKind(StrEnum):
    INCIDENT = "incident"
    ESCALATION = "escalation"
    REMINDER = "reminder"
    BACKLOG = "backlog"
    UNREADABLE = "unreadable"
    HEALTH = "health"
    RECOVERY = "recovery"
    TEST = "test"


@dataclass(frozen=True)
class Alert:
    """Something people must hear of. A summary or reminder names the worst of its incidents."""

    id: str
    kind: AlertKind
    time: float
    source: str
    title: str
    detail: str = ""
    incident: str | None = None
    verdict: Verdict | None = None
    picture: int | None = None
    score: float | None = None
    place: Place | None = None
    # The source's new state, for HEALTH and RECOVERY.
    state: str | None = None

    @property
    def urgent(self) -> bool:
        """Fire or smoke, or a test of how that would look and sound."""
        return self.incident is not None or self.kind is AlertKind.TEST

    def as_json(self) -> dict[str, object]:
        return {
            "id": self.id,
            "kind": self.kind,
            "time": iso_time(self.time),
            "source": self.source,
            "title": self.title,
            "detail": self.detail,
            "incident": self.incident,
            "verdict": self.verdict,
            "score": self.score and round(self.score, 4),
            "place": self.place and self.place._asdict(),
            "state": self.state,
        }


@dataclass(frozen=True)
class Recorded:
    """What became of a sighting."""

    picture: int
    incident: str | None = None
    alert: Alert | None = None


@dataclass(frozen=True)
class SourceHealth:
    """`state` is `ok`, `starting`, or a word for what is wrong, which `detail` explains."""

    name: str
    kind: str
    state: str
    detail: str
    since: float
    last_picture: float | None


@dataclass(frozen=True)
class ChannelHealth:
    """`error` is why the last try failed, and None once one has worked."""

    name: str
    waiting: int
    error: str | None
    delivered: float | None


@dataclass(frozen=True)
class Heartbeat:
    """The agent's last sign of life. `stopped` is set only by an orderly stop."""

    pid: int
    started: float
    beat: float
    stopped: float | None
