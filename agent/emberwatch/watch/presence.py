"""One agent per home, the heartbeat that shows a hang, and the request that stops it."""

import os
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from emberwatch.errors import EmberwatchError

# Long enough to outwait `is_running`, which takes the lock for an instant.
_CLAIM_SECONDS = 1.0
AGENT = "agent"


class AlreadyRunning(EmberwatchError):
    """Another agent holds this home."""


def claim(home: Path, role: str = AGENT) -> BaseFileLock:
    """Take the home's lock. The system frees it however the process ends."""
    lock = FileLock(home / f"{role}.lock", thread_local=False)
    try:
        home.mkdir(parents=True, exist_ok=True, mode=0o700)
        lock.acquire(timeout=_CLAIM_SECONDS)
    except Timeout:
        raise AlreadyRunning(f"another {role} is already running in {home}") from None
    except OSError as error:
        raise EmberwatchError(f"cannot use {home}: {error.strerror}") from error
    if role == AGENT:
        _note_pid(home, 0)
    return lock


def renew(lock: BaseFileLock) -> None:
    """A lock whose file someone has deleted keeps nobody out, and shows no agent."""
    path = Path(lock.lock_file)
    if not (lock.is_locked and path.exists()):
        lock.release()
        lock.acquire(timeout=_CLAIM_SECONDS)
        note_started(path.parent)


def is_running(home: Path, role: str = AGENT) -> bool:
    """Whether an agent, or a process in another role, holds this home, well or not."""
    if not (home / f"{role}.lock").exists():
        return False
    try:
        # Two callers at once must not take each other for the agent.
        with FileLock(home / f"{role}.lock").acquire(timeout=0.01, poll_interval=0.005):
            return False
    except Timeout:
        return True


def note_started(home: Path) -> None:
    _note_pid(home, os.getpid())


def agent_pid(home: Path) -> int | None:
    """None unless an agent is running and has finished starting."""
    with suppress(OSError, ValueError):
        if is_running(home):
            return int((home / "agent.pid").read_bytes()) or None
    return None


def _note_pid(home: Path, pid: int) -> None:
    """Written in place, which works on a full disk too."""
    path = home / "agent.pid"
    with suppress(OSError), path.open("r+b" if path.exists() else "wb") as file:
        file.write(b"%10d\n" % pid)


def beat(home: Path) -> None:
    """Only a file's time is set, which works on a full disk too."""
    with suppress(OSError):
        (home / "heartbeat").touch()


def last_beat(home: Path) -> float | None:
    """When the agent last showed that it works. Clocks jump, so watch for it to change."""
    return _file_time(home / "heartbeat")


def request_stop(home: Path) -> None:
    """By a file's time, since Windows has no signal for a process without a console."""
    with suppress(OSError):
        (home / "stop-request").touch()


class StopRequest:
    """Only a request made from now on counts, so that an old one can never stop a new agent."""

    def __init__(self, home: Path) -> None:
        self._path = home / "stop-request"
        self._earlier = _file_time(self._path)

    @property
    def is_made(self) -> bool:
        return _file_time(self._path) not in (None, self._earlier)


def _file_time(path: Path) -> float | None:
    try:
        return path.stat().st_mtime
    except OSError:
        return None
