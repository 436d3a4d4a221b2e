"""Everything that can be compared: files, the journal's pictures and the cases."""

import os
from functools import lru_cache
from pathlib import Path
from typing import TypeAlias

from emberwatch.cases.views import read_view
from emberwatch.descriptors.descriptor import Descriptor
from emberwatch.descriptors.extractor import Vector
from emberwatch.errors import EmberwatchError
from emberwatch.paths import user_home
from emberwatch.pictures.picture import UnreadablePicture
from emberwatch.query.case_search import Case, CaseSearch
from emberwatch.query.journal_file import JournalFile
from emberwatch.query.journal_search import JournalSearch

# A file, a file's content, a journal picture's id, or a case.
Picture: TypeAlias = Path | bytes | int | Case

_FILES_REMEMBERED = 1024


class Library:
    """Not for two threads at once."""

    def __init__(self, home: Path | None = None, journal: Path | None = None) -> None:
        self.home = home or user_home()
        self.cases = CaseSearch(self.home)
        self.journal = JournalFile(journal or self.home / "journal.db")
        # Each holds the whole journal in memory, so only the latest two are kept.
        self.journal_search = lru_cache(2)(lambda d: JournalSearch(self.journal, d))

    def identify(self, name: str) -> Picture:
        """What a person or a query means by `name`. A file of that name comes first."""
        path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's raises for an unknown user)
        if os.path.lexists(path):
            return path
        if name.isascii() and name.isdigit():
            return int(name)
        if case := self.cases.get(name):
            return case
        raise EmberwatchError(f"there is no file {name}")

    def vectors(self, picture: Picture, descriptor: Descriptor) -> dict[str, Vector]:
        if isinstance(picture, int):
            return self.journal.vectors(picture, descriptor)
        if isinstance(picture, Case):
            return self.cases.vectors(picture.id, descriptor)
        if isinstance(picture, bytes):
            return _content_vectors(picture, descriptor)
        try:
            return _file_vectors(picture, stamp_of(picture), descriptor)
        except UnreadablePicture as error:
            raise UnreadablePicture(f"{picture} is unreadable: {error}") from error

    def close(self) -> None:
        self.journal.close()


def stamp_of(path: Path | str) -> object:
    """Differs once the file has changed; None if there is no such file."""
    try:
        status = os.stat(path)  # noqa: PTH116 (SQL calls this for every row)
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


@lru_cache(_FILES_REMEMBERED)
def _file_vectors(path: Path, _stamp: object, descriptor: Descriptor) -> dict[str, Vector]:
    return descriptor.vectors(read_view(path))


@lru_cache(2)
def _content_vectors(content: bytes, descriptor: Descriptor) -> dict[str, Vector]:
    return descriptor.vectors(read_view(content))
