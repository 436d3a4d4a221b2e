"""One agent per home, and the heartbeat by which others can tell that it has hung."""

from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from emberwatch.errors import EmberwatchError

# Long enough to outwait `is_running`, which takes the lock for an instant.
_CLAIM_SECONDS = 1.0


class AlreadyRunning(EmberwatchError):
    """Another agent holds this home."""


def claim(home: Path) -> BaseFileLock:
    """Take the home's lock. The system frees it however the process ends."""
    lock = FileLock(home / "agent.lock", thread_local=False)
    try:
        home.mkdir(parents=True, exist_ok=True, mode=0o700)
        lock.acquire(timeout=_CLAIM_SECONDS)
    except Timeout:
        raise AlreadyRunning(f"another agent is already running in {home}") from None
    except OSError as error:
        raise EmberwatchError(f"cannot use {home}: {error.strerror}") from error
    return lock


def is_running(home: Path) -> bool:
    """Whether an agent holds this home, well or not."""
    if not (home / "agent.lock").exists():
        return False
    try:
        # Two callers at once must not take each other for the agent.
        with FileLock(home / "agent.lock").acquire(timeout=0.01, poll_interval=0.005):
            return False
    except Timeout:
        return True


def beat(home: Path) -> None:
    """Only a file's time is set, which works on a full disk too."""
    with suppress(OSError):
        (home / "heartbeat").touch()


def last_beat(home: Path) -> float | None:
    """When the agent last showed that it works. Clocks jump, so watch for it to change."""
    try:
        return (home / "heartbeat").stat().st_mtime
    except OSError:
        return None
