"""Noticing that settings.toml has been saved."""

import stat
from contextlib import suppress
from pathlib import Path

from emberwatch.settings import Settings, SettingsError, load_settings, settings_path
from emberwatch.settings.file import read_toml
from emberwatch.sources.folders.stamp import mark_of


class SettingsWatch:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._held_settings = False
        self._loaded = self._seen = self._mark()

    def has_changed(self) -> bool:
        """True once a change has lasted from one call to the next: editors save in steps."""
        earlier, self._seen = self._seen, self._mark()
        return earlier == self._seen != self._loaded

    def load(self) -> Settings:
        """A file that has lost its contents is broken: taken as it is, it would end the watch."""
        self._make_private()
        self._loaded = self._mark()
        settings, path = load_settings(self._home), settings_path(self._home)
        if settings == Settings() and self._held_settings and not read_toml(path).strip():
            raise SettingsError(
                f"{path} is missing or empty; for the defaults, write `version = 1`"
            )
        self._held_settings = settings != Settings()
        return settings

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
