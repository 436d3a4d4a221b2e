"""What the agent asks of a source, and what a source tells the agent."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Protocol

from emberwatch.verdicts import Judgement

if TYPE_CHECKING:
    from PIL.Image import Image


class State(StrEnum):
    """`starting` means not known yet. All others but `ok` and `ended` are faults."""

    STARTING = "starting"
    OK = "ok"
    # A video file, played to its end.
    ENDED = "ended"
    MISSING = "missing"
    UNREADABLE = "unreadable"
    STALLED = "stalled"
    UNREACHABLE = "unreachable"
    FROZEN = "frozen"
    BLACK = "black"
    COVERED = "covered"
    CRASHED = "crashed"
    DISK_FULL = "disk-full"
    ASLEEP = "asleep"
    MISCONFIGURED = "misconfigured"

    @property
    def is_fault(self) -> bool:
        return self not in (State.STARTING, State.OK, State.ENDED)


@dataclass(frozen=True)
class Health:
    """`detail` is a few words for people, and never holds a secret."""

    state: State
    detail: str = ""


@dataclass(frozen=True)
class Glimpse:
    """A source's newest picture, perhaps reduced, and when it came, in epoch seconds."""

    image: Image
    time: float


class Listener(Protocol):
    """The agent, as a source sees it. Any thread may call it."""

    def report_health(self, source: str, health: Health) -> None:
        """Repeating a state costs nothing: only a change is announced."""

    def report_frame(self, source: str, judgement: Judgement) -> None:
        """A camera's verdict, after agreement over frames, with the frame as `image`.

        Each call is a row in the journal and a `picture` event. So report an alarm at once
        and every few seconds while it lasts, which keeps its incident open, and a clear view
        only at the start, after an alarm, and then rarely.
        """


class Source(Protocol):
    """A folder or a camera. It works on threads of its own, so that none can stall another."""

    @property
    def name(self) -> str:
        """How it appears in events, the journal and alerts. It never holds a secret."""

    @property
    def latest(self) -> Glimpse | None:
        """Its newest picture, judged or not, for the console and for `status`."""

    @property
    def alive(self) -> bool:
        """False once its thread has died of a bug: the agent reports that and builds a new one."""

    def start(self) -> None:
        """Begin watching, and return at once. Called only once."""

    def stop(self) -> None:
        """End its threads and child processes, within a few seconds even if they hang."""
