"""Times, counts and users' text, as people and other programs read them."""

import re
import time
from datetime import UTC, datetime
from pathlib import PurePath

# Controls, direction overrides, and what XML or UTF-8 cannot carry.
_ILLEGIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def local_time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC).astimezone()


def iso_time(seconds: float | None) -> str | None:
    """Local time to the second, with its offset."""
    return None if seconds is None else local_time(seconds).isoformat(timespec="seconds")


def spoken_time(seconds: float) -> str:
    return f"{local_time(seconds):%Y-%m-%d %H:%M:%S}"


def ago(seconds: float) -> str:
    age = time.time() - seconds
    for unit, length in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if age >= length:
            return f"{counted(int(age // length), unit)} ago"
    return "just now" if age < 10 else f"{int(age)} seconds ago"


def legible(text: str) -> str:
    """A user's text on one line, fit for any encoding and markup."""
    return _ILLEGIBLE.sub("\ufffd", text)


def short_name(source: str) -> str:
    """A folder's or file's last name; a camera's name as it is."""
    path = PurePath(source)
    return (path.root and path.name) or source


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
