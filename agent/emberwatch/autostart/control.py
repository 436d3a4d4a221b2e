"""Switching the start at login on and off. A user has one entry, for one home."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from emberwatch.autostart.program import own_command
from emberwatch.errors import EmberwatchError
from emberwatch.paths import user_home

if sys.platform == "win32":
    from emberwatch.autostart.windows import entries
elif sys.platform == "darwin":
    from emberwatch.autostart.macos import entries
else:
    from emberwatch.autostart.linux import entries


class AutostartError(EmberwatchError):
    """The login entry cannot be read or changed."""


@dataclass(frozen=True)
class Autostart:
    """`problem` says why an entry that exists would not start the watch on this home."""

    enabled: bool
    kind: str
    location: str
    kiosk: bool = False
    problem: str | None = None

    def as_json(self) -> dict[str, object]:
        return asdict(self)


def enable(home: Path | None = None, *, kiosk: bool = False, headless: bool = False) -> Autostart:
    """Start the supervisor at each login from now on.

    `kiosk` also opens the kiosk page in full screen. `headless` asks Linux for a systemd user
    unit even though a desktop is installed.
    """
    home = (home or user_home()).absolute()
    command = own_command("supervise", "--home", str(home), *(["--kiosk"] if kiosk else []))
    if any("\n" in word for word in command):
        raise AutostartError("a login entry cannot hold a path with a line break")
    if "/AppTranslocation/" in command[0]:
        raise AutostartError("macOS runs this copy from a passing place: move it to Applications")
    chosen, *others = entries(headless)
    if kiosk and chosen.kind.startswith("systemd"):
        raise AutostartError("the kiosk page needs a desktop")
    with _failures_named():
        chosen.write(command)
        for other in others:
            other.remove()
    return status(home)


def disable() -> Autostart:
    """An agent that is running goes on."""
    with _failures_named():
        for entry in entries():
            entry.remove()
    return status()


def status(home: Path | None = None) -> Autostart:
    candidates = entries()
    with _failures_named():
        for entry in candidates:
            if command := entry.read():
                problem = _problem(command, (home or user_home()).absolute())
                kiosk = "--kiosk" in command
                return Autostart(not problem, entry.kind, entry.location, kiosk, problem)
    return Autostart(False, candidates[0].kind, candidates[0].location)


def _problem(command: list[str], home: Path) -> str | None:
    if not Path(command[0]).exists():
        return "the entry names a program that has been moved or removed"
    if str(home) not in command:
        return "the entry is for another home folder"
    return None


@contextmanager
def _failures_named() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        raise AutostartError(f"cannot use the login entry: {error.strerror}{where}") from error
