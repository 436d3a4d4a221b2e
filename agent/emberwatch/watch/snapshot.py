"""The running agent's state at one moment, for the console."""

from collections.abc import Mapping
from dataclasses import dataclass

from emberwatch.settings import CameraSettings, FolderSettings
from emberwatch.sources.source import Health


@dataclass(frozen=True)
class SourceView:
    """`settings` are as the user gave them, so can be found among the agent's."""

    name: str
    kind: str
    health: Health
    last_picture: float | None
    waiting: int
    settings: FolderSettings | CameraSettings
    from_command_line: bool


@dataclass(frozen=True)
class Snapshot:
    """`alive` is False if the agent has hung. `faults` are its own, such as `disk`."""

    alive: bool
    sources: tuple[SourceView, ...]
    faults: Mapping[str, Health]
