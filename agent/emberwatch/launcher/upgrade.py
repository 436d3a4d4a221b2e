"""Noticing that the installed app has been replaced or removed while it runs."""

import os
import sys
from pathlib import Path

from emberwatch.autostart.program import is_frozen

# A package manager renames its new files into place within moments of each other.
_SETTLED_LOOKS = 3


class Installation:
    """After an upgrade, a running app would load new modules beside its old ones."""

    def __init__(self) -> None:
        self._original = self._latest = _stamp()
        self._looks = 0

    def has_changed(self) -> bool:
        """Ask every second or so."""
        earlier, self._latest = self._latest, _stamp()
        self._looks = self._looks + 1 if earlier == self._latest != self._original else 0
        return self._looks >= _SETTLED_LOOKS

    def hand_over(self) -> None:
        """After a change, become the new program, if there is one."""
        if self._looks >= _SETTLED_LOOKS and self._latest:
            # The kiosk page is still open.
            arguments = [argument for argument in sys.argv[1:] if argument != "--kiosk"]
            os.execv(sys.executable, [sys.executable, *arguments])


def _stamp() -> tuple[int, int] | None:
    # Windows lets nobody replace a running program: its installer stops and starts us.
    if not is_frozen() or sys.platform == "win32":
        return None
    try:
        facts = Path(sys.executable).stat()
    except OSError:
        return None
    return facts.st_ino, facts.st_mtime_ns
