"""The ledger of files already judged, against which folders are scanned."""

import os
from collections.abc import Iterable

from emberwatch.journal.records import SeenPicture
from emberwatch.journal.rows import Connection, picture_of
from emberwatch.journal.store import Store

SECOND_LOOK = "second look"


class Files:
    def __init__(self, store: Store) -> None:
        self._store = store

    def known(self, source: str, folder: str) -> dict[str, tuple[int, int]]:
        """Size and `mtime_ns` by name, of the files judged in one folder, not below it."""
        sql = "SELECT name, size, mtime_ns FROM files WHERE source = ? AND folder = ?"
        # The stand-in first: its rows may move to the file between the two reads.
        unsaved = self._store.unsaved(sql, source, folder)
        rows = self._store.history(sql, source, folder) + unsaved
        return {row["name"]: (row["size"], row["mtime_ns"]) for row in rows}

    def forget(self, source: str, paths: Iterable[str]) -> None:
        """These files are gone, so are judged if they come back. Their pictures stay."""
        gone = [os.path.split(path) for path in paths]

        def work(db: Connection) -> None:
            for folder, name in gone:
                sql = "DELETE FROM files WHERE source = ? AND folder = ? AND name = ?"
                db.run(sql, source, folder, name)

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
