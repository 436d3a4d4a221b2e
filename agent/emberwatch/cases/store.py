"""The SQLite file that holds the user's cases.

It keeps SQLite's rollback journal, so it is one file that can be copied, and every commit shows
in the file's own times. Readers and writers then wait for each other, so each use is a short one.
"""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from emberwatch.cases.labels import CaseError

Item = TypeVar("Item")

_APPLICATION_ID = 0x45575543
# One script for each version of the format. Append; never change a released one.
_MIGRATIONS = (
    """
    CREATE TABLE cases (
        id TEXT PRIMARY KEY,
        label TEXT NOT NULL CHECK (label IN ('fire', 'smoke', 'clear')),
        origin BLOB NOT NULL,
        note BLOB NOT NULL,
        labelled TEXT NOT NULL
    ) WITHOUT ROWID;
    CREATE TABLE pictures (
        id TEXT PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
        jpeg BLOB NOT NULL
    );
    CREATE TABLE vectors (
        id TEXT NOT NULL REFERENCES cases ON DELETE CASCADE,
        extractor TEXT NOT NULL,
        version TEXT NOT NULL,
        dtype TEXT NOT NULL,
        vector BLOB NOT NULL,
        PRIMARY KEY (id, extractor)
    );
    CREATE INDEX vectors_by_extractor ON vectors (extractor, version);
    CREATE TABLE revision (token INTEGER NOT NULL);
    INSERT INTO revision VALUES (0)
    """,
)
_BATCH = 100
# The coarsest tick of file times (FAT's): two commits within it may leave the same stamp.
_TICK_S = 2.0


class CaseStore:
    """Transactions on the file, each on a connection of its own, so any thread may use it."""

    def __init__(self, path: Path, patience: float) -> None:
        self.path, self._patience = path.absolute(), patience
        # The file's stamp, when we first saw it, and its revision once that can be trusted.
        self._seen: tuple[object, float, int | None] = (None, 0.0, None)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A consistent view. Where no case was ever stored it is empty, and no file is made."""
        if self.path.exists():
            with self._transaction("rw", "BEGIN") as connection:
                if self._version(connection) == len(_MIGRATIONS):
                    yield connection
                    return
            with self.writing() as connection:
                yield connection
        else:
            with closing(sqlite3.connect(":memory:")) as connection:
                _migrate(connection, 0)
                yield connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """All or nothing."""
        with self._transaction("rwc", "BEGIN IMMEDIATE") as connection:
            _migrate(connection, self._version(connection))
            yield connection

    @contextmanager
    def changing(self) -> Iterator[sqlite3.Connection]:
        """Like `writing`, for changes that every detector must pick up."""
        with self.writing() as connection:
            before = connection.total_changes
            yield connection
            if connection.total_changes != before:
                connection.execute("UPDATE revision SET token = random()")

    def revision(self) -> int:
        """A number that changes with the cases. While they rest, it costs one `stat`."""
        try:
            status = self.path.stat()
        except (FileNotFoundError, NotADirectoryError):
            return 0
        except OSError as error:
            raise self._failure(error) from error
        stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        known, since, token = self._seen
        if stamp == known and token is not None:
            return token
        now = time.monotonic()
        since = since if stamp == known else now
        with self.reading() as connection:
            [current] = connection.execute("SELECT token FROM revision").fetchone()
        self._seen = (stamp, since, current if now - since > _TICK_S else None)
        return int(current)

    @contextmanager
    def _transaction(self, mode: str, begin: str) -> Iterator[sqlite3.Connection]:
        try:
            with closing(self._connect(mode)) as connection, connection:
                connection.execute("PRAGMA foreign_keys = ON")
                connection.execute(begin)
                yield connection
        except sqlite3.Error as error:
            raise self._failure(error) from error

    def _connect(self, mode: str) -> sqlite3.Connection:
        if mode == "rwc":
            try:
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            except OSError as error:
                raise self._failure(error) from error
        address = f"{self.path.as_uri()}?mode={mode}"
        return sqlite3.connect(address, uri=True, timeout=self._patience, isolation_level=None)

    def _version(self, connection: sqlite3.Connection) -> int:
        [kind] = connection.execute("PRAGMA application_id").fetchone()
        [version] = connection.execute("PRAGMA user_version").fetchone()
        if kind != _APPLICATION_ID and connection.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise CaseError(f"{self.path} is not a file of Emberwatch's cases: move it away")
        if version > len(_MIGRATIONS):
            raise CaseError(f"your cases in {self.path} need a newer Emberwatch")
        return int(version)

    def _failure(self, error: Exception) -> CaseError:
        if type(error) is sqlite3.DatabaseError:
            return CaseError(
                f"your cases in {self.path} are damaged ({error}): move that file away, "
                "then import your last export"
            )
        return CaseError(f"cannot use your cases in {self.path}: {error}")


def batches(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    """Long jobs go a transaction at a time, so that a running agent never waits for long."""
    return (items[start : start + _BATCH] for start in range(0, len(items), _BATCH))


def _migrate(connection: sqlite3.Connection, version: int) -> None:
    for number, script in enumerate(_MIGRATIONS[version:], start=version + 1):
        # executescript() would end the transaction.
        for statement in script.split(";"):
            connection.execute(statement)
        connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        connection.execute(f"PRAGMA user_version = {number}")
