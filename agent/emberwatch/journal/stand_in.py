"""A journal in memory that takes the file's place while that cannot be written.

It starts as a copy of what is going on, so a burning fire stays one incident and alerts go
out as ever. What changed in it is copied back once the file can be written.
"""

from collections.abc import Iterable

from emberwatch.journal.connections import connect
from emberwatch.journal.rows import Connection, Row
from emberwatch.journal.schema import migrate

# In order of copying: removing a picture removes its vectors, thumbnail and frame.
_KEYS = {
    "pictures": ("id",),
    "vectors": ("picture", "extractor"),
    "thumbnails": ("picture",),
    "frames": ("picture",),
    "files": ("source", "folder", "name"),
    "incidents": ("id",),
    "backlogs": ("source",),
    "alerts": ("id",),
    "channels": ("name",),
    "outbox": ("alert", "channel"),
    "sources": ("name",),
    "agent": ("id",),
    "actions": ("id",),
}
_LIVE_INCIDENTS = "FROM incidents WHERE state != 'ended' ORDER BY last_seen DESC LIMIT 200"
# In a damaged file the copy stops at the first bad table, so each needs only those before it.
_GOING_ON = {
    "channels": "FROM channels",
    "sources": "FROM sources",
    "agent": "FROM agent",
    "alerts": "FROM alerts WHERE id IN (SELECT alert FROM outbox)",
    "outbox": "FROM outbox ORDER BY rowid",
    "pictures": f"FROM pictures WHERE id IN (SELECT picture {_LIVE_INCIDENTS})",
    "incidents": _LIVE_INCIDENTS,
    "backlogs": "FROM backlogs",
}


class StandIn:
    def __init__(self, channels: Iterable[str]) -> None:
        self.connection = connect(":memory:")
        migrate(self.connection)
        for channel in channels:
            self.connection.insert("channels", {"name": channel}, "REPLACE")
        self._copied: dict[str, list[Row]] = {}
        self._last_picture = 0

    def copy_from(self, disk: Connection) -> None:
        self._last_picture = _last_picture(disk)
        self.connection.run(
            "INSERT INTO sqlite_sequence VALUES ('pictures', ?)", self._last_picture
        )
        for table, selection in _GOING_ON.items():
            self._copied[table] = disk.rows(f"SELECT * {selection}")
            for row in self._copied[table]:
                self.connection.insert(table, row, "REPLACE")

    def forget_origin(self) -> None:
        """The file is a new one, so it needs every row, and picture ids can stay as they are."""
        self._copied, self._last_picture = {}, 0

    def copy_to(self, disk: Connection) -> None:
        # Ids clash only if the file could not even be read when this one began.
        shift = _last_picture(disk) - self._last_picture
        for table, columns in _KEYS.items():
            copied = {_key(row, columns): row for row in self._copied.get(table, [])}
            for row in self.connection.rows(f"SELECT * FROM {table}"):
                if copied.pop(_key(row, columns), None) != row:
                    _upsert(disk, table, self._renumbered(table, row, shift))
            if table in ("backlogs", "channels", "outbox", "sources"):
                for key in copied:
                    disk.run(f"DELETE FROM {table} WHERE {' = ? AND '.join(columns)} = ?", *key)

    def _renumbered(self, table: str, row: Row, shift: int) -> Row:
        column = "id" if table == "pictures" else "picture"
        is_new = (row.get(column) or 0) > self._last_picture
        return {**row, column: row[column] + shift} if is_new else row


def _last_picture(connection: Connection) -> int:
    row = connection.row("SELECT seq FROM sqlite_sequence WHERE name = 'pictures'")
    return int(row["seq"]) if row else 0


def _key(row: Row, columns: tuple[str, ...]) -> tuple[object, ...]:
    return tuple(row[column] for column in columns)


def _upsert(disk: Connection, table: str, row: Row) -> None:
    # REPLACE would count a picture twice in the tallies.
    if table == "pictures" and disk.row("SELECT 1 FROM pictures WHERE id = ?", row["id"]):
        disk.update(table, row["id"], **row)
    else:
        disk.insert(table, row, "REPLACE")
