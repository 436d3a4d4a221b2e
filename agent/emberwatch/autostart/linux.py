"""An XDG autostart entry for a desktop, and a systemd user unit for a machine without one."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from platformdirs import user_config_path

from emberwatch.autostart.entry import Entry, FileEntry

_SESSION_FOLDERS = ("/usr/share/xsessions", "/usr/share/wayland-sessions")
_DESKTOP_ENTRY = """[Desktop Entry]
Type=Application
Name=Emberwatch
Comment=Watch for fire and smoke
Icon=emberwatch
Exec={command}
Terminal=false
"""
_UNIT = """[Unit]
Description=Emberwatch fire and smoke watch
StartLimitIntervalSec=0

[Service]
ExecStart={command}
Restart=on-failure
RestartSec=5
KillMode=mixed

[Install]
WantedBy=default.target
"""
# As the desktops' own lists of start-up programs switch an entry off.
_SWITCHED_OFF = re.compile(r"^(Hidden *= *true|X-GNOME-Autostart-enabled *= *false)", re.MULTILINE)


def entries(headless: bool = False) -> list[Entry]:
    """The one to use comes first. Only a desktop's own autostart can reach its screen."""
    both: list[Entry] = [DesktopEntry(), SystemdUnit()]
    return both[::-1] if headless or not _has_desktop() else both


def _has_desktop() -> bool:
    """Also when asked over SSH, where no display is set."""
    in_session = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return bool(in_session) or any(any(Path(f).glob("*.desktop")) for f in _SESSION_FOLDERS)


class DesktopEntry(FileEntry):
    kind = "XDG autostart entry"

    def __init__(self) -> None:
        super().__init__(user_config_path() / "autostart" / "emberwatch.desktop")

    def read(self) -> list[str] | None:
        text = _text_of(self.path)
        if _SWITCHED_OFF.search(text):
            return None
        return _words(_value(text, "Exec").replace("\\\\", "\\"))

    def write(self, command: Sequence[str]) -> None:
        # The format unescapes twice: first the whole value, then each word.
        line = " ".join(_quoted(word, '"`$\\') for word in command).replace("\\", "\\\\")
        self._save(os.fsencode(_DESKTOP_ENTRY.format(command=line)))


class SystemdUnit(FileEntry):
    """Enabled by its link, as `systemctl --user enable` does, which needs no running systemd."""

    kind = "systemd user unit"

    def __init__(self) -> None:
        super().__init__(user_config_path() / "systemd" / "user" / "emberwatch.service")
        self._link = self.path.parent / "default.target.wants" / self.path.name

    def read(self) -> list[str] | None:
        return _words(_value(_text_of(self._link), "ExecStart").removeprefix(":"))

    def write(self, command: Sequence[str]) -> None:
        # The colon keeps a $ in a path from being read as a variable.
        line = ":" + " ".join(_quoted(word, '"\\') for word in command)
        self._save(os.fsencode(_UNIT.format(command=line)))
        self._link.parent.mkdir(exist_ok=True)
        self._link.unlink(missing_ok=True)
        self._link.symlink_to(self.path)

    def remove(self) -> None:
        self._link.unlink(missing_ok=True)
        super().remove()


def _text_of(path: Path) -> str:
    return os.fsdecode(path.read_bytes()) if path.exists() else ""


def _value(text: str, key: str) -> str:
    line = re.search(rf"^{key} *= *(.*)", text, re.MULTILINE)
    return line[1] if line else ""


def _quoted(word: str, special: str) -> str:
    if re.fullmatch(r"[\w./-]+", word):
        return word
    escaped = "".join(f"\\{letter}" if letter in special else letter for letter in word)
    return f'"{escaped}"'.replace("%", "%%")


def _words(line: str) -> list[str] | None:
    found = re.findall(r'"((?:\\.|[^"\\])*)"|(\S+)', line.replace("%%", "%"))
    return [bare or re.sub(r"\\(.)", r"\1", quoted) for quoted, bare in found] or None
