"""One folder's part of the journal: which of its files have been judged."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from emberwatch.journal.files import Files
from emberwatch.journal.records import FileFacts, SeenPicture
from emberwatch.journal.rows import LEAF


@dataclass(frozen=True)
class Ledger:
    """Only a picture with one of `verdicts` counts as judged."""

    source: str
    files: Files
    verdicts: Collection[str]

    def judged_in(self, directory: str) -> Iterable[tuple[str, tuple[int, int]]]:
        return self.files.known(self.source, str(Path(directory)), self.verdicts)

    def picture_of(self, file: FileFacts) -> SeenPicture | None:
        """What was recorded of this very content, at this path and modification time."""
        picture = self.files.entry(self.source, file.path)
        version = picture and (picture.size, picture.mtime_ns, picture.content_hash)
        return picture if version == (file.size, file.mtime_ns, file.content_hash) else None

    def is_judged(self, picture: SeenPicture | None) -> bool:
        return picture is not None and (picture.verdict or LEAF) in self.verdicts

    def needs_no_report(self, file: FileFacts) -> bool:
        """Whether a failure is old news, or only that a judged file can no longer be opened."""
        picture = self.files.entry(self.source, file.path)
        if not picture or (picture.size, picture.mtime_ns) != (file.size, file.mtime_ns):
            return False
        return file.content_hash in (None, picture.content_hash)

    def follow_rename(self, file: FileFacts) -> SeenPicture | None:
        """If the file is a judged one under a new name, move that one's entry and return it."""
        for twin in self.files.twins(self.source, file):
            if twin.path and self.is_judged(twin) and not Path(twin.path).exists():
                self.files.move(self.source, twin.path, file.path)
                return twin
        return None

    def forget(self, paths: Iterable[str]) -> None:
        self.files.forget(self.source, paths)

    def owed_second_looks(self) -> Iterator[str]:
        """The paths of a batch of them."""
        for picture in self.files.awaiting_second_look(self.source):
            current = self.files.entry(self.source, picture.path or "")
            if picture.path and current and current.id == picture.id:
                yield picture.path
            else:
                self.files.skip_second_look(picture.id)

    def skip_second_look(self, path: str) -> None:
        if picture := self.files.entry(self.source, path):
            self.files.skip_second_look(picture.id)
