"""A value under the user's Run key."""

import re
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from emberwatch.autostart.entry import Entry
from emberwatch.errors import EmberwatchError

assert sys.platform == "win32"

import winreg  # noqa: E402

BASE = r"Software\Microsoft\Windows\CurrentVersion"
NAME = "Emberwatch"
# Windows passes over a longer command without a word.
LONGEST_COMMAND = 260


def entries(headless: bool = False) -> list[Entry]:
    return [RunValue()]


class RunValue:
    kind = "Windows logon entry"

    def __init__(self) -> None:
        self._run = rf"{BASE}\Run"
        # Task Manager switches an entry off here, by an odd first byte.
        self._approval = rf"{BASE}\Explorer\StartupApproved\Run"
        self.location = rf"HKEY_CURRENT_USER\{self._run}\{NAME}"

    def read(self) -> list[str] | None:
        line, approval = _value(self._run), _value(self._approval)
        if not line or (approval and approval[0] % 2):
            return None
        return [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|(\S+)', line)]

    def write(self, command: Sequence[str]) -> None:
        line = subprocess.list2cmdline(command)
        if len(line) > LONGEST_COMMAND:
            raise EmberwatchError("Windows cannot start so long a path: move Emberwatch higher up")
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, self._run) as key:
            winreg.SetValueEx(key, NAME, 0, winreg.REG_SZ, line)
        _delete(self._approval)

    def remove(self) -> None:
        _delete(self._run)
        _delete(self._approval)


def _value(path: str) -> Any:
    with suppress(FileNotFoundError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, path) as key:
        return winreg.QueryValueEx(key, NAME)[0]
    return None


def _delete(path: str) -> None:
    user, access = winreg.HKEY_CURRENT_USER, winreg.KEY_SET_VALUE
    with suppress(FileNotFoundError), winreg.OpenKey(user, path, access=access) as key:
        winreg.DeleteValue(key, NAME)
