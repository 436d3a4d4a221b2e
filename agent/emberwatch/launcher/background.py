"""Starting and stopping the supervised agent from outside it."""

import socket
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from emberwatch.autostart.program import own_command
from emberwatch.console.address import Address, load_address
from emberwatch.errors import EmberwatchError
from emberwatch.launcher.processes import kill_with_decoders, start_detached
from emberwatch.launcher.supervisor import ROLE, STOP_TICKS
from emberwatch.paths import user_home
from emberwatch.settings import load_settings
from emberwatch.watch import presence

T = TypeVar("T")

START_SECONDS = 60
_POLL_SECONDS = 0.05


class LaunchError(EmberwatchError):
    """The agent did not start, or did not stop."""


def start(home: Path | None = None) -> str:
    """Have an agent running, under a supervisor if it is new, and return its console's URL."""
    home = (home or user_home()).absolute()
    if not presence.is_running(home):
        # These fail here, where someone is looking.
        load_settings(home)
        if not presence.is_running(home, ROLE):
            presence.claim(home, ROLE).release()
            start_detached(own_command("supervise", "--home", str(home)))
    if address := wait_for_console(home, START_SECONDS):
        return address.url()
    raise LaunchError("the agent has not started: `emberwatch doctor` may say why")


def stop(home: Path | None = None) -> bool:
    """End the agent and its supervisor. False if neither was running."""
    home = home or user_home()
    if _is_stopped(home):
        return False
    if not _wait_until(lambda: _stop_once(home), STOP_TICKS + 5):
        kill_with_decoders(presence.agent_pid(home))
        if not _wait_until(lambda: _stop_once(home), 5):
            raise LaunchError("Emberwatch does not stop: end it in the system's list of processes")
    return True


def wait_for_console(home: Path, seconds: float) -> Address | None:
    return _wait_until(lambda: _live_console(home), seconds)


def _live_console(home: Path) -> Address | None:
    """Only once the agent has claimed its port: until then, a stranger may be listening there."""
    address = load_address(home) if presence.agent_pid(home) else None
    if address:
        try:
            socket.create_connection((address.host, address.port), timeout=2).close()
        except OSError:
            return None
    return address


def _is_stopped(home: Path) -> bool:
    return not (presence.is_running(home, ROLE) or presence.is_running(home))


def _stop_once(home: Path) -> bool:
    """Asked again and again, since a process that is just starting heeds only a later request."""
    presence.request_stop(home)
    return _is_stopped(home)


def _wait_until(condition: Callable[[], T], seconds: float) -> T:
    deadline = time.monotonic() + seconds
    while not (value := condition()) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    return value
