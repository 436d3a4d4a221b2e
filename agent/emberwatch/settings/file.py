"""Reading settings.toml as people type it, and writing it back with their comments."""

import difflib
import json
import os
import re
import tempfile
import tomllib
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

import msgspec

from emberwatch.paths import user_home
from emberwatch.settings import schema
from emberwatch.settings.schema import FORMAT_VERSION, FolderMode, Settings, SettingsError
from emberwatch.verdicts import Sensitivity

CHOICES = {"sensitivity": list(Sensitivity), "mode": list(FolderMode)}

# "C:\new" or "\\nas\new" as Explorer's "Copy as path" gives it, in which TOML would see escapes.
PASTED_WINDOWS_PATH = re.compile(
    r'(\b(?:path|leaf_model|url)[ \t]*=[ \t]*)"((?:[a-z]:|\\)\\(?!\\)[^"\n]*)"', re.IGNORECASE
)


def settings_path(home: Path | None = None) -> Path:
    return (home or user_home()) / "settings.toml"


def load_settings(home: Path | None = None) -> Settings:
    """The user's settings, or the defaults if there is no file."""
    path = settings_path(home)
    try:
        return settings_from(tomllib.loads(_read(path)))
    except tomllib.TOMLDecodeError as error:
        hint = "text goes in quotes, and in 'single quotes' if it holds a backslash"
        raise SettingsError(f"{path}: {error}; {hint}") from None
    except SettingsError as error:
        raise SettingsError(f"{path}: {error}") from None


def settings_from(values: Mapping[str, Any]) -> Settings:
    """Check plain values, from the file or a form. Keys and choices may be in any letter case."""
    tidy = _tidied(values, "")
    if isinstance(tidy.get("version"), int) and tidy["version"] > FORMAT_VERSION:
        raise SettingsError("these settings are from a newer Emberwatch: update this one")
    try:
        return msgspec.convert(tidy, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise SettingsError(_explained(str(error))) from None


def save_settings(settings: Settings, home: Path | None = None) -> None:
    """Write the file in one step, readable by its owner alone, keeping its comments."""
    import tomlkit

    values = {"version": FORMAT_VERSION, **json.loads(msgspec.json.encode(settings))}
    settings_from(values)
    path = settings_path(home).resolve()
    try:
        document = tomlkit.parse(_read(path))
        _merge(document, values)
        _replace(path, tomlkit.dumps(document))
    except (OSError, tomlkit.exceptions.TOMLKitError) as error:
        raise SettingsError(f"{path} could not be saved: {error}") from None


def _read(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise SettingsError("it is not UTF-8 text: save it again with that encoding") from None
    except OSError as error:
        raise SettingsError(f"it cannot be read: {error.strerror}") from None
    return PASTED_WINDOWS_PATH.sub(lambda m: m[1] + '"' + m[2].replace("\\", "\\\\") + '"', text)


def _canonical(key: str) -> str:
    return key.lower().replace("-", "_")


def _tidied(value: Any, key: str) -> Any:
    if isinstance(value, Mapping):
        tidy = {_canonical(name): _tidied(item, _canonical(name)) for name, item in value.items()}
        if len(tidy) < len(value):
            raise SettingsError(f"a key is given twice, in two spellings, among {list(value)}")
        return tidy
    if isinstance(value, list | tuple):
        return [_tidied(item, key) for item in value]
    return _tidied_text(value, key) if isinstance(value, str) else value


def _tidied_text(text: str, key: str) -> str:
    if re.search(r"[\x00-\x1f]", text):
        raise SettingsError(f"`{key}` holds a backslash escape: put it in 'single quotes'")
    if key not in CHOICES:
        return text
    if text.strip().lower() not in CHOICES[key]:
        raise SettingsError(f"`{key}` is {text!r}, but must be one of {', '.join(CHOICES[key])}")
    return text.strip().lower()


def _explained(message: str) -> str:
    """msgspec's message in the file's own terms, with a guess at a misspelt key."""
    message = message.replace(" - at `$.", " in `").replace("Object missing required field", "no")
    unknown = re.match(r"Object contains unknown field `(.*?)`(.*)", message)
    if not unknown:
        return message
    keys = {key for kind in vars(schema).values() for key in getattr(kind, "__struct_fields__", ())}
    if unknown[1] in keys:
        return f"`{unknown[1]}` does not belong{unknown[2] or ' at the top'}"
    guesses = difflib.get_close_matches(unknown[1], sorted(keys), n=1)
    hint = f"; did you mean `{guesses[0]}`?" if guesses else ""
    return f"unknown key `{unknown[1]}`{unknown[2]}{hint}"


def _merge(table: MutableMapping[str, Any], values: Mapping[str, Any]) -> None:
    """Make `table` equal `values`, touching only what differs."""
    for key in [key for key in table if key not in values]:
        del table[key]
    for key, value in values.items():
        old = table.get(key)
        if isinstance(old, MutableMapping) and isinstance(value, Mapping):
            _merge(old, value)
        elif isinstance(old, list) and key in ("folders", "cameras"):
            _merge_tables(old, value)
        elif old != value:
            table[key] = value


def _merge_tables(tables: list[Any], values: list[Any]) -> None:
    """Remove the tables that went, so that the comments of the others stay with them."""
    kept = {value.get("path") or value.get("url") for value in values}
    for index in reversed(range(len(tables))):
        if (tables[index].get("path") or tables[index].get("url")) not in kept:
            del tables[index]
    del tables[len(values) :]
    for table, value in zip(tables, values, strict=False):
        _merge(table, value)
    for value in values[len(tables) :]:
        tables.append(value)


def _replace(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    # mkstemp creates it with mode 0600, so a password is never readable by others.
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=".settings-")
    try:
        with os.fdopen(handle, "w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(handle)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
