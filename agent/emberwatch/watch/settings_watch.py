"""Noticing that settings.toml has been saved."""

import stat
from contextlib import suppress
from pathlib import Path

from emberwatch.settings import Settings, load_settings, settings_path
from emberwatch.sources.folders.stamp import mark_of


class SettingsWatch:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._loaded = self._seen = self._mark()

    def has_changed(self) -> bool:
        """True once a change has lasted from one call to the next: editors save in steps."""
        earlier, self._seen = self._seen, self._mark()
        return earlier == self._seen != self._loaded

    def load(self) -> Settings:
        self._make_private()
        self._loaded = self._mark()
        return load_settings(self._home)

    def _make_private(self) -> None:
        """An editor saves it for all to read, passwords included."""
        path = settings_path(self._home)
        with suppress(OSError):
            if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
                path.chmod(stat.S_IMODE(path.stat().st_mode) & stat.S_IRWXU)

    def _mark(self) -> int | None:
        with suppress(OSError):
            return mark_of(settings_path(self._home).stat())
        return None
