"""Reading settings.toml as people type it."""

import difflib
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from emberwatch.paths import user_home
from emberwatch.settings import schema
from emberwatch.settings.schema import FORMAT_VERSION, FolderMode, Settings, SettingsError
from emberwatch.verdicts import Sensitivity

CHOICES: dict[str, list[str]] = {"sensitivity": list(Sensitivity), "mode": list(FolderMode)}

# Comments and strings are matched whole, so that nothing inside one is taken for a path.
_TOKEN = re.compile(
    r"""
    \#.* | '[^'\n]*' | (?:password|token)[ \t]*=[ \t]*"(?:\\.|[^"\\\n])*"
    | "(?P<pasted>(?:[a-z]:|\\)\\(?!\\)[^"\n]*)"
    | "(?:\\.|[^"\\\n])*"
    """,
    re.IGNORECASE | re.VERBOSE,
)
# A plain string in one of these lists stands for a table with this one key.
_LIST_KEYS = {"folders": "path", "cameras": "url"}


def settings_path(home: Path | None = None) -> Path:
    return (home or user_home()) / "settings.toml"


def load_settings(home: Path | None = None) -> Settings:
    """The user's settings, or the defaults if there is no file."""
    path = settings_path(home)
    try:
        return settings_from(tomllib.loads(read_toml(path)))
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


def read_toml(path: Path) -> str:
    """The file as strict TOML; empty if there is none."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise SettingsError("it is not UTF-8 text: save it again with that encoding") from None
    except OSError as error:
        raise SettingsError(f"it cannot be read: {error.strerror}") from None
    return _TOKEN.sub(_with_pasted_path_escaped, text)


def _with_pasted_path_escaped(token: re.Match[str]) -> str:
    r"""In "C:\new" or "\\nas\new", as Explorer's "Copy as path" gives them, TOML sees escapes."""
    return token[0].replace("\\", "\\\\") if token["pasted"] else token[0]


def canonical(key: str) -> str:
    return key.lower().replace("-", "_")


def _tidied(value: Any, key: str) -> Any:
    if isinstance(value, Mapping):
        tidy = {canonical(name): _tidied(item, canonical(name)) for name, item in value.items()}
        if len(tidy) < len(value):
            raise SettingsError(f"a key is given twice, in two spellings, among {list(value)}")
        return tidy
    if isinstance(value, list | tuple):
        return [_tidied(_as_table(item, key), key) for item in value]
    return _tidied_text(value, key) if isinstance(value, str) else value


def _as_table(item: Any, key: str) -> Any:
    return {_LIST_KEYS[key]: item} if key in _LIST_KEYS and isinstance(item, str) else item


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
