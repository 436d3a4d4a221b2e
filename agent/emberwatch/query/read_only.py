"""Connections that can change nothing and create nothing."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from emberwatch.journal.schema import VERSION, NewerJournal, migrate

_DESCRIBING_PRAGMAS = frozenset({
    "database_list", "foreign_key_list", "function_list", "index_info", "index_list",
    "index_xinfo", "integrity_check", "quick_check", "table_info", "table_list", "table_xinfo",
})  # fmt: skip


def open_journal(path: Path) -> sqlite3.Connection:
    """Where nothing was watched yet, an empty journal in memory."""
    if path.exists():
        connection = _open(path)
        [version] = connection.execute("PRAGMA user_version").fetchone()
        if version > VERSION:
            raise NewerJournal(f"the journal {path} needs a newer Emberwatch")
        if version:
            return connection
    connection = sqlite3.connect(":memory:", isolation_level=None)
    migrate(connection)
    return connection


def forbid_writes(connection: sqlite3.Connection) -> None:
    """`query_only` stops writes; the authorizer keeps it on, and stops ATTACH making a file."""
    connection.set_authorizer(None)
    connection.execute("PRAGMA query_only = ON")
    connection.set_authorizer(_authorize)


def is_journal(path: Path) -> bool:
    """By its tables, so that a copy from another computer is recognised too."""
    query = "SELECT count(*) FROM sqlite_master WHERE name IN ('pictures', 'vectors', 'tallies')"
    with suppress(sqlite3.Error), closing(_open(path)) as connection:
        return bool(connection.execute(query).fetchone()[0] == 3)
    return False


def _open(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True, isolation_level=None)


def _authorize(action: int, subject: str | None, *_: str | None) -> int:
    if action == sqlite3.SQLITE_PRAGMA:
        allowed = (subject or "").lower() in _DESCRIBING_PRAGMAS
    else:
        # An open transaction would also hold the agent's log back from being folded in.
        allowed = action not in (
            sqlite3.SQLITE_ATTACH,
            sqlite3.SQLITE_SAVEPOINT,
            sqlite3.SQLITE_TRANSACTION,
        )
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY
