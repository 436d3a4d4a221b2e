"""A launchd agent."""

import plistlib
from collections.abc import Sequence
from pathlib import Path
from xml.parsers.expat import ExpatError

from emberwatch.autostart.entry import Entry, FileEntry

# The app's bundle identifier too, by which Login Items shows its name and icon.
LABEL = "app.emberwatch.Emberwatch"


def entries(headless: bool = False) -> list[Entry]:
    return [LaunchAgent()]


class LaunchAgent(FileEntry):
    kind = "launchd agent"

    def __init__(self) -> None:
        super().__init__(Path.home() / "Library" / "LaunchAgents" / f"{LABEL}.plist")

    def read(self) -> list[str] | None:
        try:
            return list(plistlib.loads(self.path.read_bytes())["ProgramArguments"])
        except (FileNotFoundError, KeyError, ValueError, ExpatError):
            return None

    def write(self, command: Sequence[str]) -> None:
        job = {
            "Label": LABEL,
            "AssociatedBundleIdentifiers": [LABEL],
            "ProgramArguments": list(command),
            "RunAtLoad": True,
            # After a crash, but not after `emberwatch stop`.
            "KeepAlive": {"SuccessfulExit": False},
            # Other jobs have their CPU and disk throttled.
            "ProcessType": "Interactive",
        }
        self._save(plistlib.dumps(job))
