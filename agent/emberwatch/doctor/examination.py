"""Runs every check, each on a thread of its own, so that a dead share holds up no other."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path

from emberwatch.doctor import installation, running, senses, storage
from emberwatch.doctor.finding import Finding, failed, passed, warned
from emberwatch.doctor.installation import REINSTALL
from emberwatch.doctor.privacy import Scrubber
from emberwatch.doctor.sources import NO_ANSWER_FIX, source_checks
from emberwatch.paths import user_home
from emberwatch.settings import Settings, SettingsError, load_settings
from emberwatch.watch.status import Status, read_status

PATIENCE_SECONDS = 90
_ACCESS = "Check that your user can read and write the home folder."

Check = Callable[[], Finding]


def examine(home: Path | None = None) -> Iterator[Finding]:
    """The findings, in a fixed order. They hold no path, address, name or secret of the user's."""
    home = (home or user_home()).absolute()
    settings, about_settings = _read_settings(home)
    status = read_status(home)
    scrubber = Scrubber(home, settings, (s.name for s in status.sources if s.kind == "folder"))
    for finding in _findings(home, settings, about_settings, status):
        yield replace(finding, detail=scrubber.scrub(finding.detail))


def _read_settings(home: Path) -> tuple[Settings, Finding]:
    try:
        return load_settings(home), passed("settings", "valid")
    except SettingsError as error:
        fix = "Correct that entry, or move the file away to start from the defaults."
        return Settings(), failed("settings", error, fix)


def _findings(
    home: Path, settings: Settings, about_settings: Finding, status: Status
) -> Iterator[Finding]:
    sources = [_Running(*each, NO_ANSWER_FIX) for each in source_checks(home, settings, status)]
    yield from (_Running(name, check, REINSTALL).finding() for name, check in _install_checks())
    yield about_settings
    yield from (_Running(*each, _ACCESS).finding() for each in _home_checks(home, settings))
    yield from (source.finding() for source in sources)
    if not sources:
        yield warned("sources", "none is set up", "Add a folder or a camera in the console.")
    yield from (_Running(*each, REINSTALL).finding() for each in _alert_checks(settings))
    yield from running.channel_findings(status)
    yield running.check_agent(home, status)
    yield _Running("autostart", partial(running.check_autostart, home), _ACCESS).finding()


def _install_checks() -> list[tuple[str, Check]]:
    return [
        ("version", installation.check_version),
        ("fire model", installation.check_fire_model),
        ("leaf model", installation.check_leaf_model),
        ("pictures", installation.check_pictures),
        ("video", installation.check_video),
    ]


def _home_checks(home: Path, settings: Settings) -> list[tuple[str, Check]]:
    return [
        ("journal", partial(storage.check_journal, home)),
        ("own cases", partial(storage.check_own_cases, home)),
        ("disk", partial(storage.check_disk, home, settings.disk_budget_mb)),
    ]


def _alert_checks(settings: Settings) -> list[tuple[str, Check]]:
    others = bool(settings.mqtt or settings.webhook or settings.ntfy)
    return [
        ("notifications", partial(senses.check_notifications, others)),
        ("sound", senses.check_sound),
    ]


class _Running:
    """A check under way. If it raises or hangs, that is its finding, with `fix`."""

    def __init__(self, name: str, check: Check, fix: str) -> None:
        self._name, self._fix = name, fix
        self._result: Future[Finding] = Future()
        self._deadline = time.monotonic() + PATIENCE_SECONDS
        # Not an executor's thread, which would keep the program from ending.
        threading.Thread(target=self._run, args=[check], daemon=True).start()

    def finding(self) -> Finding:
        try:
            return self._result.result(max(0, self._deadline - time.monotonic()))
        except TimeoutError:
            return failed(self._name, f"no answer in {PATIENCE_SECONDS} s", self._fix)

    def _run(self, check: Check) -> None:
        try:
            self._result.set_result(check())
        except Exception as error:
            self._result.set_result(failed(self._name, error, self._fix))
