"""Writing settings.toml, changing only the lines that must change."""

import json
import os
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

import msgspec

from emberwatch.settings.file import (
    canonical,
    load_settings,
    read_toml,
    settings_from,
    settings_path,
)
from emberwatch.settings.schema import FORMAT_VERSION, Section, Settings, SettingsError
from emberwatch.writing import replacing

Table = MutableMapping[str, Any]


def save_settings(settings: Settings, home: Path | None = None) -> None:
    """Write the file in one step, readable by its owner alone. A broken one is left as it is."""
    import tomlkit

    wanted, saved = settings_from(_plain(settings)), load_settings(home)
    path = settings_path(home).resolve()
    document = tomlkit.parse(read_toml(path))
    document[_key_in(document, "version")] = FORMAT_VERSION
    _update(document, saved, wanted)
    try:
        _replace(path, tomlkit.dumps(document))
    except OSError as error:
        raise SettingsError(f"{path} could not be saved: {error.strerror}") from None


def _plain(value: object) -> Any:
    """Lists, dictionaries and strings, with every default left out."""
    return json.loads(msgspec.json.encode(value))


def _key_in(table: Table, name: str) -> str:
    return next((key for key in table if canonical(key) == name), name)


def _update(table: Table, old: Section, new: Section) -> None:
    for name in new.__struct_fields__:
        key, was, value = _key_in(table, name), getattr(old, name), getattr(new, name)
        if value == was:
            continue
        if value in (None, ()):
            del table[key]
        elif key in table and isinstance(value, Section):
            _update(table[key], was, value)
        elif name in ("folders", "cameras") and was and _are_tables(table[key]):
            _update_tables(table[key], list(was), value)
        else:
            table[key] = _plain(value)


def _are_tables(items: object) -> bool:
    from tomlkit.items import AoT

    return isinstance(items, AoT)


def _update_tables(tables: list[Table], old: list[Section], new: tuple[Section, ...]) -> None:
    """Remove the tables that went, so that the comments of the others stay with them."""
    kept = set(map(_place, new))
    for index in reversed(range(len(old))):
        if _place(old[index]) not in kept:
            del tables[index], old[index]
    while len(tables) > len(new):
        del tables[-1]
    for table, was, source in zip(tables, old, new, strict=False):
        _update(table, was, source)
    for source in new[len(tables) :]:
        tables.append(_plain(source))


def _place(source: Any) -> object:
    return getattr(source, "path", None) or source.url


def _replace(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with replacing(path, private=True) as file:
        file.write(text.replace("\n", os.linesep).encode())
