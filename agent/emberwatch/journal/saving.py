"""Writing exports to disk without harming what is there."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from emberwatch.errors import EmberwatchError
from emberwatch.journal.journal import Journal
from emberwatch.journal.records import Incident, NotInJournal
from emberwatch.writing import replacing

_FORMAT_BY_SUFFIX = {"": "csv", "json": "geojson", "xml": "cap", "atom": "cap"}


class NotSaved(EmberwatchError):
    """The file is there already, or cannot be written."""


def format_of(path: Path) -> str:
    suffix = path.suffix.lower().lstrip(".")
    return _FORMAT_BY_SUFFIX.get(suffix, suffix)


def save(content: bytes, path: Path, replace: bool = False) -> None:
    """Whole or not at all, so a full USB stick does not destroy an earlier export."""
    if path.is_dir():
        raise NotSaved(f"{path} is a folder: name a file in it")
    if path.exists() and not replace:
        raise NotSaved(f"{path} exists already: choose another name, or add --force")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(content)
    except OSError as error:
        raise NotSaved(f"{path} cannot be written: {error.strerror}") from None


def save_frames(incidents: Sequence[Incident], journal: Journal, folder: Path) -> int:
    """Each incident's best pictures, box drawn, as INCIDENT-PICTURE.jpg; returns how many."""
    saved = 0
    for picture in (each for found in incidents for each in journal.incidents.pictures(found.id)):
        with suppress(NotInJournal):
            jpeg = journal.evidence.marked(picture.id)
            save(jpeg, folder / f"{picture.incident}-{picture.id}.jpg", replace=True)
            saved += 1
    return saved
