"""Changing the settings. The file is the only truth: each change reads it anew, and writes it."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import msgspec

from emberwatch.console.visit import BadRequest, Visit
from emberwatch.settings import load_settings, save_settings, settings_from
from emberwatch.watch.snapshot import SourceView

Table = dict[str, Any]

_one_at_a_time = threading.Lock()


@contextmanager
def editing(visit: Visit) -> Iterator[Table]:
    """The file's plain values, to change in place. They are then checked, saved and applied."""
    with _one_at_a_time:
        values = msgspec.json.decode(msgspec.json.encode(load_settings(visit.agent.home)))
        yield values
        save_settings(settings_from(values), visit.agent.home)
        visit.agent.reload_settings()


def table_of(settings: Table, source: SourceView) -> Table:
    """The table in `settings` that a watched source came from."""
    section = f"{source.kind}s"
    saved = getattr(settings_from(settings), section)
    if source.settings not in saved:
        raise BadRequest("that source is not in the settings file as it was: look again")
    table: Table = settings[section][saved.index(source.settings)]
    return table


def fill(
    table: Table, form: Mapping[str, Any], shown: tuple[str, ...], secret: tuple[str, ...]
) -> None:
    """Copy a form's fields. Left empty, a shown one is removed, but a secret only on request.

    No other key can be set, so a page can never name an environment variable to be sent somewhere.
    """
    for name in shown:
        if text := str(form.get(name, "")).strip():
            table[name] = text
        else:
            table.pop(name, None)
    for name in secret:
        if form.get(name) or form.get(f"forget_{name}"):
            table.pop(name, None)
            # A password from the environment would win over the one typed.
            table.pop(f"{name}_env", None)
        if form.get(name):
            table[name] = form[name]
