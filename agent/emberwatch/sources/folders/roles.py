"""What a folder needs from the agent: a judge for its files, and somewhere to send findings."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from emberwatch.journal.journal import Journal
from emberwatch.journal.records import SeenPicture, Sighting
from emberwatch.pictures.files import Kind
from emberwatch.sources.folders.inbox import Lane
from emberwatch.verdicts import Judgement


class Finding(NamedTuple):
    """A verdict on fire, or a species ranking with the picture's time and place."""

    judgement: Judgement
    leaf: Mapping[str, Any] | None = None


class Judge(Protocol):
    @property
    def kinds(self) -> Collection[Kind]:
        """The files that it takes."""

    @property
    def verdicts(self) -> Collection[str]:
        """What the journal calls the files that it has read. Any others are shown to it again."""

    def judge(self, path: Path, lane: Lane) -> Finding: ...


class Recorder(Protocol):
    @property
    def journal(self) -> Journal: ...

    def record(self, sighting: Sighting, second_look: bool = False) -> int:
        """Store and announce a finding, and return its picture's id."""

    def retell(self, picture: SeenPicture) -> None:
        """Announce a known picture that has come back, or has a new name."""
