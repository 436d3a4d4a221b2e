"""The ledger of files already judged, against which folders are scanned."""

import os
from collections.abc import Collection, Iterable, Iterator

from emberwatch.journal.records import FileFacts, SeenPicture
from emberwatch.journal.rows import Connection, Row, marks, picture_of
from emberwatch.journal.store import Store

SECOND_LOOK = "second look"
MOST_TWINS = 20
NAMES_PER_READ = 1000

# A file's size and `mtime_ns`.
Stamp = tuple[int, int]

_AT_PATH = "files.source = ? AND folder = ? AND name = ?"
PICTURE_AT_PATH = f"SELECT pictures.* FROM files JOIN pictures ON id = picture WHERE {_AT_PATH}"


def stop_awaiting(db: Connection, source: str, path: str) -> None:
    """What was at this path is gone, so it needs no second look and no report."""
    db.run(
        "UPDATE pictures INDEXED BY pictures_awaiting_by_path SET awaits = NULL"
        " WHERE awaits IS NOT NULL AND path = ? AND source = ?",
        *(path, source),
    )


class Files:
    def __init__(self, store: Store) -> None:
        self._store = store

    def known(
        self, source: str, folder: str, verdicts: Collection[str] = ()
    ) -> Iterator[tuple[str, Stamp]]:
        """The names of the files judged in one folder, not below it, read a few at a time.

        With `verdicts`, which may hold "leaf", only the files that were given one of them.
        """
        sql = "SELECT name, size, mtime_ns FROM files WHERE source = ? AND folder = ?"
        sql += f" AND verdict IN ({marks(verdicts)})" if verdicts else ""
        values = (source, folder, *verdicts)
        # The stand-in first: its rows may move to the file between the two reads.
        unsaved = dict(map(_stamped, self._store.unsaved(sql, *values)))
        yield from unsaved.items()
        page, after = f"{sql} AND name > ? ORDER BY name LIMIT {NAMES_PER_READ}", ""
        while rows := self._store.history(page, *values, after):
            yield from (_stamped(row) for row in rows if row["name"] not in unsaved)
            after = rows[-1]["name"]

    def entry(self, source: str, path: str) -> SeenPicture | None:
        """The picture last recorded from this path, unless it has been pruned."""
        rows = self._store.lookup(PICTURE_AT_PATH, source, *os.path.split(path))
        return picture_of(rows[0]) if rows else None

    def twins(self, source: str, file: FileFacts) -> list[SeenPicture]:
        """Those in the ledger that this file may be, renamed: the same size, time and content."""
        rows = self._store.lookup(
            "SELECT pictures.* FROM files INDEXED BY files_by_stamp JOIN pictures ON id = picture"
            " WHERE files.mtime_ns = ? AND files.size = ? AND files.source = ?"
            " AND content_hash = ? LIMIT ?",
            *(file.mtime_ns, file.size, source, file.content_hash, MOST_TWINS),
        )
        return [picture_of(row) for row in rows]

    def move(self, source: str, old_path: str, new_path: str) -> None:
        """A renamed file keeps its picture, and so raises no second alert."""
        old, new = os.path.split(old_path), os.path.split(new_path)

        def work(db: Connection) -> None:
            if picture := db.row(PICTURE_AT_PATH, source, *old):
                db.update("pictures", picture["id"], path=new_path)
            sql = f"UPDATE OR REPLACE files SET folder = ?, name = ? WHERE {_AT_PATH}"
            db.run(sql, *new, source, *old)

        self._store.write(work)

    def forget(self, source: str, paths: Iterable[str]) -> None:
        """These files are gone, so are judged if they come back. Their pictures stay."""
        gone = [os.path.split(path) for path in paths]

        def work(db: Connection) -> None:
            for folder, name in gone:
                db.run(f"DELETE FROM files WHERE {_AT_PATH}", source, folder, name)

        self._store.write(work)

    def awaiting_second_look(
        self, source: str | None = None, limit: int = 100
    ) -> list[SeenPicture]:
        """Recorded with `wants_second_look` and not recorded again since; newest first."""
        where, values = ("AND source = ?", [source]) if source else ("", [])
        sql = (
            "SELECT * FROM pictures INDEXED BY pictures_awaiting"
            f" WHERE awaits = ? {where} ORDER BY id DESC LIMIT ?"
        )
        return [picture_of(row) for row in self._store.current(sql, SECOND_LOOK, *values, limit)]

    def skip_second_look(self, picture: int) -> None:
        """Its file is gone or has changed."""
        self._store.write(Connection.update, "pictures", picture, awaits=None)


def _stamped(row: Row) -> tuple[str, Stamp]:
    return row["name"], (row["size"], row["mtime_ns"])
