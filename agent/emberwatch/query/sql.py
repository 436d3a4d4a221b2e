"""Read-only SQL over the journal and the cases, with the similarity functions."""

import logging
import os
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeAlias

from emberwatch.journal.wording import legible
from emberwatch.paths import user_home
from emberwatch.query.binding import Binding, QueryError
from emberwatch.query.read_only import forbid_writes, open_journal

Parameters: TypeAlias = Mapping[str, object] | Sequence[object]
Row: TypeAlias = dict[str, Any]

_CASES_TABLE = """
DROP TABLE IF EXISTS temp.cases;
CREATE TEMP TABLE cases (id TEXT PRIMARY KEY, label TEXT, source TEXT, own INTEGER, note TEXT);
"""
_STEPS_BETWEEN_SIGNALS = 1_000_000
# SQLite holds any number to be less than any text, so this would silently match all or nothing.
_TIME_AGAINST_TEXT = re.compile(
    r"\b(time|seen|opened|ended|since)\s*(?:[<>]=?|=|between)\s*(?:'\d+[-/.]|date(?:time)?\s*\()",
    re.IGNORECASE,
)

log = logging.getLogger(__name__)


class Session:
    """Keeps vectors in memory between queries. For one thread."""

    def __init__(self, home: Path | None = None) -> None:
        self._path = (home or user_home()) / "journal.db"
        self._failure: BaseException | None = None
        self._cases_revision: int | None = None
        with self._errors_explained():
            self._connection = open_journal(self._path)
            self._binding = Binding(self._connection, self._remember, self._path.parent)
            forbid_writes(self._connection)
        # Text made from a file name that is not valid UTF-8 would otherwise end the query.
        self._connection.text_factory = partial(str, encoding="utf-8", errors="surrogateescape")
        # Python notices Ctrl-C only while it runs Python code.
        self._connection.set_progress_handler(lambda: 0, _STEPS_BETWEEN_SIGNALS)

    def query(self, text: str, parameters: Parameters = ()) -> Iterator[Row]:
        """The rows of one statement, as they are found. Raises QueryError."""
        if match := _TIME_AGAINST_TEXT.search(text):
            log.warning("`%s` is a number: compare it with unixepoch(DATE, 'utc').", match[1])
        with self._errors_explained():
            # The table is a copy, so only a query that may use it pays for it.
            if re.search(r"\bcases\b", text, re.IGNORECASE):
                self._copy_cases()
            cursor = self._connection.execute(text, _bindable(parameters))
        return self._rows(cursor)

    def close(self) -> None:
        self._binding.close()
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _rows(self, cursor: sqlite3.Cursor) -> Iterator[Row]:
        columns = _distinct(column[0] for column in cursor.description or ())
        with self._errors_explained():
            for values in cursor:
                yield dict(zip(columns, values, strict=True))

    def _copy_cases(self) -> None:
        cases = self._binding.functions.library.cases
        if (revision := cases.revision()) == self._cases_revision:
            return
        rows = [(c.id, c.label.value, legible(c.source), c.own, legible(c.note)) for c in cases]
        self._connection.set_authorizer(None)
        try:
            self._connection.executescript(f"PRAGMA query_only = OFF; {_CASES_TABLE}")
            with self._connection:
                self._connection.execute("BEGIN")
                self._connection.executemany("INSERT INTO cases VALUES (?, ?, ?, ?, ?)", rows)
        finally:
            forbid_writes(self._connection)
        self._cases_revision = revision

    def _remember(self, failure: BaseException) -> None:
        self._failure = failure

    @contextmanager
    def _errors_explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, UnicodeEncodeError, OverflowError) as error:
            failure, self._failure = self._failure, None
            raise failure or self._explained(error) from None

    def _explained(self, error: Exception) -> BaseException:
        code = getattr(error, "sqlite_errorcode", None)
        if code == sqlite3.SQLITE_INTERRUPT:
            return KeyboardInterrupt()
        if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_AUTH):
            return QueryError("SQL is read-only here: nothing was changed")
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CANTOPEN):
            return QueryError(f"cannot read the journal {self._path}: {error}")
        return QueryError(str(error))


def query(text: str, parameters: Parameters = (), *, home: Path | None = None) -> list[Row]:
    """All the rows of one statement. For several statements, keep a `Session`."""
    with Session(home) as session:
        return list(session.query(text, parameters))


def _bindable(parameters: Parameters) -> Parameters:
    if isinstance(parameters, Mapping):
        return {name: _bindable_value(value) for name, value in parameters.items()}
    return [_bindable_value(value) for value in parameters]


def _bindable_value(value: object) -> object:
    """A path is text, unless it is not valid Unicode: then it is a BLOB, as in the journal."""
    if not isinstance(value, str | Path):
        return value
    try:
        return str(value).encode().decode()
    except UnicodeEncodeError:
        return os.fsencode(value)


def _distinct(names: Iterable[str]) -> list[str]:
    """A second `id` becomes `id_2`, so that no column is lost."""
    columns: list[str] = []
    for name in names:
        spellings = (f"{name}_{n}" if n > 1 else name for n in range(1, len(columns) + 2))
        columns.append(next(each for each in spellings if each not in columns))
    return columns
