"""Which sources to watch, from the command line and the settings together."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Thread

import msgspec

from emberwatch.errors import EmberwatchError
from emberwatch.journal.health import JOURNAL
from emberwatch.pictures.files import Kind, kind_of
from emberwatch.settings import CameraSettings, FolderSettings, Settings
from emberwatch.sources.cameras import address

# The agent's own parts, as health reports name them. No camera may go by one of these names.
AGENT, CASES, DISK, SETTINGS = "agent", "cases", "disk", "settings"
_RESERVED = {AGENT, CASES, DISK, SETTINGS, JOURNAL}
_ANSWER_SECONDS = 3


@dataclass(frozen=True)
class Planned:
    """A source, which is built anew whenever any of this changes.

    `name` is how the journal knows it: for a folder, its absolute path. `label` is how events
    spell it: as it was given.
    """

    name: str
    label: str
    # As the user gave them, and as they are used: with absolute paths, a name and a sensitivity.
    given: FolderSettings | CameraSettings
    settings: FolderSettings | CameraSettings
    from_command_line: bool
    # Other watched folders inside this one.
    inner: frozenset[str] = frozenset()

    @property
    def kind(self) -> str:
        return "folder" if isinstance(self.settings, FolderSettings) else "camera"

    def shown_path(self, path: str | None) -> str | None:
        """A file's path, under the folder as it was given."""
        if path is None:
            return None
        # Path would respell "./photos".
        return os.path.join(self.label, path.removeprefix(self.name).lstrip(os.sep))  # noqa: PTH118


def parse_sources(arguments: Iterable[str | Path]) -> list[FolderSettings | CameraSettings]:
    """The sources of a command line. A folder need not exist yet."""
    return [_parse_source(str(argument)) for argument in arguments]


def _parse_source(text: str) -> FolderSettings | CameraSettings:
    if not text:
        raise EmberwatchError("a source cannot be empty")
    if not _is_camera(text):
        return FolderSettings(text)
    parsed = address.parse_address(text)
    if parsed.kind is address.Kind.FILE and kind_of(parsed.target) is not Kind.VIDEO:
        raise EmberwatchError(f"{text} is no folder or video; `emberwatch scan` judges one picture")
    return CameraSettings(text)


def _is_camera(text: str) -> bool:
    """A path that does not answer is taken for a folder, which can then report that."""
    answers: list[bool] = []

    def ask() -> None:
        with suppress(OSError):
            answers.append(address.is_camera(text))

    asker = Thread(target=ask, daemon=True)
    asker.start()
    asker.join(_ANSWER_SECONDS)
    return address.is_address(text) or any(answers)


def plan_sources(
    arguments: Sequence[FolderSettings | CameraSettings], settings: Settings, home: Path
) -> dict[str, Planned]:
    """By name. A source given both ways is watched once, as the settings describe it."""
    saved = [_planned(each, settings, home, False) for each in settings.folders + settings.cameras]
    typed = [_planned(each, settings, Path(), True) for each in arguments]
    plan: dict[str, Planned] = {}
    for planned in saved + typed:
        same = next((p for p in plan.values() if _address(p) == _address(planned)), None)
        if same and (planned.from_command_line or planned.kind == "folder"):
            plan[same.name] = replace(same, label=planned.label)
        else:
            unique = next(
                each for each in _numbered(planned) if each.name not in {*plan, *_RESERVED}
            )
            plan[unique.name] = unique
    return {name: replace(each, inner=_inner(each, plan)) for name, each in plan.items()}


def absolute(path: str, base: Path) -> str:
    """Without touching the disk, where a dead share could block."""
    return os.path.abspath(base / os.path.expanduser(path))  # noqa: PTH100, PTH111


def _planned(
    given: FolderSettings | CameraSettings, general: Settings, base: Path, typed: bool
) -> Planned:
    if isinstance(given, FolderSettings):
        path, model = absolute(given.path, base), given.leaf_model
        folder = FolderSettings(path, given.mode, model and absolute(model, base))
        return Planned(path, given.path if typed else path, given, folder, typed)
    name = address.camera_name(given)
    camera = msgspec.structs.replace(
        given,
        url=given.url if address.is_address(given.url) else absolute(given.url, base),
        name=name,
        sensitivity=given.sensitivity or general.sensitivity,
    )
    return Planned(name, name, given, camera, typed)


def _address(planned: Planned) -> str:
    return planned.settings.url if isinstance(planned.settings, CameraSettings) else planned.name


def _numbered(planned: Planned) -> Iterator[Planned]:
    """Cameras that differ only in their secrets would otherwise share a name."""
    yield planned
    for number in range(2, 10_000):
        name = f"{planned.name} ({number})"
        settings = msgspec.structs.replace(planned.settings, name=name)
        yield replace(planned, name=name, label=name, settings=settings)


def _inner(outer: Planned, plan: dict[str, Planned]) -> frozenset[str]:
    folders = [p.name for p in plan.values() if p.kind == outer.kind == "folder" and p is not outer]
    return frozenset(name for name in folders if Path(name).is_relative_to(outer.name))
