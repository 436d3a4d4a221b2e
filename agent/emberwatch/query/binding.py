"""Puts the SQL functions on a connection. Nothing heavy loads until one of them is called."""

import sqlite3
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from emberwatch.errors import EmberwatchError

if TYPE_CHECKING:
    from emberwatch.query.functions import Functions

NAMES = (
    "extract",
    "distance",
    "knn",
    "within",
    "knn_cases",
    "within_cases",
    "case_label",
    "case_source",
    "classify",
)


class QueryError(EmberwatchError):
    """A query is wrong, or tries to write."""


class Binding:
    """`on_error` hears why a function failed, since SQLite passes on only that it did."""

    def __init__(
        self,
        connection: sqlite3.Connection,
        on_error: Callable[[BaseException], None],
        home: Path | None = None,
    ) -> None:
        self._home = home
        self._on_error = on_error
        # The connection itself is not kept: it would keep us, and neither would ever be freed.
        self._database = connection.execute("PRAGMA database_list").fetchone()[2]
        for name in NAMES:
            # SQLite then evaluates a call with constant arguments once for a whole query.
            connection.create_function(name, -1, partial(self._call, name), deterministic=True)

    @cached_property
    def functions(self) -> "Functions":
        from emberwatch.query.functions import Functions
        from emberwatch.query.library import Library
        from emberwatch.query.read_only import is_journal

        database = Path(self._database)
        return Functions(Library(self._home, database if is_journal(database) else None))

    def close(self) -> None:
        if "functions" in vars(self):
            self.functions.library.close()

    def _call(self, name: str, *arguments: object) -> Any:
        try:
            return self.functions.call(name, arguments)
        except EmberwatchError as error:
            self._on_error(QueryError(f"{name}(): {error}"))
            raise
        except BaseException as error:
            self._on_error(error)
            raise
