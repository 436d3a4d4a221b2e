"""Starting processes that outlive their starter, and ending those that will not end."""

import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil


def start_detached(command: Sequence[str]) -> None:
    """It survives its terminal, and holds open no pipe and no folder of ours."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=Path(sys.executable).anchor,
        start_new_session=True,
        creationflags=flags,
    )


def kill_with_decoders(pid: int | None) -> None:
    """A stuck decoder would hold its camera. A browser that the agent opened is left alone."""
    if pid is None:
        return
    decoders = []
    with suppress(psutil.Error, OSError):
        agent = psutil.Process(pid)
        decoders = [child for child in agent.children(recursive=True) if _is_like(child, agent)]
    for each in (pid, *(decoder.pid for decoder in decoders)):
        with suppress(psutil.Error, OSError):
            psutil.Process(each).kill()


def _is_like(child: psutil.Process, agent: psutil.Process) -> bool:
    with suppress(psutil.Error, OSError):
        return child.name() == agent.name()
    return False
