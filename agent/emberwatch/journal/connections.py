"""Connections to the journal's file, shared between threads, and the ways they fail."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from enum import StrEnum
from pathlib import Path

from emberwatch.errors import EmberwatchError
from emberwatch.journal.rows import Connection
from emberwatch.journal.schema import migrate

IDLE_CONNECTIONS = 4


class Fault(StrEnum):
    LOCKED = "locked"
    DISK_FULL = "disk-full"
    DAMAGED = "damaged"
    UNWRITABLE = "unwritable"
    REPLACED = "replaced"


_FAULTS = {
    sqlite3.SQLITE_BUSY: Fault.LOCKED,
    sqlite3.SQLITE_LOCKED: Fault.LOCKED,
    sqlite3.SQLITE_PROTOCOL: Fault.LOCKED,
    sqlite3.SQLITE_FULL: Fault.DISK_FULL,
    sqlite3.SQLITE_CORRUPT: Fault.DAMAGED,
    sqlite3.SQLITE_NOTADB: Fault.DAMAGED,
    sqlite3.SQLITE_IOERR: Fault.UNWRITABLE,
    sqlite3.SQLITE_READONLY: Fault.UNWRITABLE,
    sqlite3.SQLITE_CANTOPEN: Fault.UNWRITABLE,
    sqlite3.SQLITE_PERM: Fault.UNWRITABLE,
}
_CAUSES = {
    Fault.REPLACED: "was deleted or replaced while in use",
    Fault.LOCKED: "is locked by another program",
    Fault.DISK_FULL: "cannot be written, because the disk is full",
    Fault.DAMAGED: "is damaged; `emberwatch watch` sets it aside and starts a new one",
    Fault.UNWRITABLE: "cannot be written: check its disk's free space and its permissions",
}


class JournalUnavailable(EmberwatchError):
    """The journal's file is locked, damaged or cannot be written."""

    def __init__(self, path: Path, fault: Fault) -> None:
        super().__init__(f"the journal {path} {_CAUSES[fault]}")
        self.fault = fault


class Connections:
    """Each borrower gets a connection to itself. The file is created on first use."""

    def __init__(self, path: Path, patience_s: float) -> None:
        self.path = path
        self._patience_s = patience_s
        self._idle: list[Connection] = []
        self._opening = threading.Lock()
        self._inode: int | None = None
        # The last connection to close writes the log into the file, even a damaged one.
        self._holding_damaged: Connection | None = None

    @contextmanager
    def borrowed(self) -> Iterator[Connection]:
        with self.faults_named():
            idle = self._idle
            try:
                connection = idle.pop()
            except IndexError:
                connection = self.open()
            try:
                yield connection
            except sqlite3.DatabaseError as error:
                if idle is self._idle or not _fault_of(error):
                    raise
                # It was reading a file since set aside, which says nothing of the new one.
                raise JournalUnavailable(self.path, Fault.LOCKED) from error
            finally:
                if idle is self._idle and len(idle) < IDLE_CONNECTIONS:
                    idle.append(connection)
                else:
                    connection.close()

    @contextmanager
    def faults_named(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if (fault := _fault_of(error)) is None:
                raise
            raise JournalUnavailable(self.path, fault) from error

    def open(self) -> Connection:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        except OSError as error:
            raise JournalUnavailable(self.path, Fault.UNWRITABLE) from error
        connection = connect(self.path, self._patience_s)
        try:
            with self._opening:
                _prepare(connection, self._patience_s)
                self._inode = self._inode or _inode(self.path)
        except BaseException as error:
            if _fault_of(error) is Fault.DAMAGED and not self._holding_damaged:
                self._holding_damaged = connection
            else:
                connection.close()
            raise
        return connection

    @contextmanager
    def left_untouched(self) -> Iterator[None]:
        """Connections closed in here leave the log as it is: the last to close can only read."""
        with ExitStack() as stack:
            with suppress(sqlite3.Error):
                reader = sqlite3.connect(f"{self.path.absolute().as_uri()}?mode=ro", 0, uri=True)
                stack.enter_context(closing(reader)).execute("PRAGMA user_version")
            yield

    def is_replaced(self) -> bool:
        """Whether someone has deleted the open file, or moved another into its place."""
        return self._inode is not None and self._inode != _inode(self.path)

    def close(self) -> None:
        """Close the idle connections now, and the borrowed ones as they come back."""
        idle, self._idle = self._idle, []
        idle += filter(None, [self._holding_damaged])
        self._inode = self._holding_damaged = None
        while idle:
            idle.pop().close()


def _fault_of(error: BaseException) -> Fault | None:
    return _FAULTS.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)


def _inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except OSError:
        return None


def connect(path: Path | str, patience_s: float = 0) -> Connection:
    return sqlite3.connect(
        path, patience_s, isolation_level=None, check_same_thread=False, factory=Connection
    )


def _prepare(connection: Connection, patience_s: float) -> None:
    migrate(connection)
    _switch_to_wal(connection, time.monotonic() + patience_s)
    # A power cut may undo the last commits, whole: their files are then judged again.
    connection.execute("PRAGMA synchronous = NORMAL")
    connection.execute("PRAGMA journal_size_limit = 8000000")


def _switch_to_wal(connection: Connection, deadline: float) -> None:
    """SQLite does not wait for this lock, which another opener of a new file may hold."""
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if _fault_of(error) is not Fault.LOCKED or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


@contextmanager
def transaction(connection: Connection) -> Iterator[None]:
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        yield
