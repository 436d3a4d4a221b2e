"""What every system's login entry offers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from emberwatch.writing import replacing


class Entry(Protocol):
    """One place where the system looks for programs to start."""

    kind: str

    @property
    def location(self) -> str:
        """Where a person finds it."""

    def read(self) -> list[str] | None:
        """The command, or None if there is no entry or the user has switched it off."""

    def write(self, command: Sequence[str]) -> None: ...

    def remove(self) -> None: ...


class FileEntry:
    """An entry that is one file."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def location(self) -> str:
        return str(self.path)

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)

    def _save(self, content: bytes) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(self.path) as file:
            file.write(content)
