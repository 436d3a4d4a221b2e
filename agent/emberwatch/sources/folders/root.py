"""Whether a watched folder is really there: a share that is offline looks like an empty folder."""

import hashlib
import os
import stat
import time
from contextlib import suppress
from pathlib import Path

from emberwatch.pictures.files import Kind, is_ignored, kind_of
from emberwatch.sources.source import Health, State

# People also move a full folder away and make a new one, so this fault ends by itself.
REPLACED_SECONDS = 10


class Root:
    """`mounts` is a folder in the home that remembers mount points, from one run to the next."""

    def __init__(self, path: str, mounts: Path) -> None:
        self._path = Path(path)
        self._mounts = mounts
        self._identity: tuple[int, int] | None = None
        self._empty_since: float | None = None
        # Whether the last check found another directory than the one before.
        self.replaced = False

    def fault(self, had_files: bool) -> Health | None:
        try:
            return self._fault(self._path.stat(), had_files)
        except (FileNotFoundError, NotADirectoryError):
            return Health(State.MISSING, "The folder does not exist, or its drive is offline.")
        except OSError as error:
            return Health(State.UNREADABLE, f"The folder cannot be read: {error.strerror}.")

    def _fault(self, facts: os.stat_result, had_files: bool) -> Health | None:
        if not stat.S_ISDIR(facts.st_mode):
            return Health(State.MISSING, "It is a file, not a folder.")
        identity = facts.st_dev, facts.st_ino
        self.replaced = identity != self._identity
        if not self.replaced:
            return None
        if self._is_bare() and (fault := self._why_bare(had_files)):
            return fault
        self._identity, self._empty_since = identity, None
        self._remember_mounts()
        return None

    def _is_bare(self) -> bool:
        with os.scandir(self._path) as entries:
            shown = (entry for entry in entries if not is_ignored(entry.name))
            return not any(e.is_dir() or kind_of(e.path) is not Kind.OTHER for e in shown)

    def _why_bare(self, had_files: bool) -> Health | None:
        for place, marker in self._markers():
            if marker.exists() and not os.path.ismount(place):
                return Health(State.MISSING, f"The share or drive at {place} is not mounted.")
        self._empty_since = self._empty_since or time.monotonic()
        if had_files and time.monotonic() - self._empty_since < REPLACED_SECONDS:
            return Health(State.MISSING, "An empty folder has taken its place.")
        return None

    def _remember_mounts(self) -> None:
        for place, marker in self._markers():
            # A full disk must not stop the watching.
            with suppress(OSError):
                if os.path.ismount(place):
                    self._mounts.mkdir(exist_ok=True)
                    marker.touch()
                else:
                    marker.unlink(missing_ok=True)

    def _markers(self) -> list[tuple[Path, Path]]:
        real = self._path.resolve()
        pairs = (
            (place, bytes(self._path) + b"\0" + bytes(place)) for place in (real, *real.parents)
        )
        return [
            (place, self._mounts / hashlib.sha256(key).hexdigest()[:16]) for place, key in pairs
        ]
