"""The sqlite-utils plugin. It is loaded for every `Database`, so it imports next to nothing."""

import sqlite3
import sys

from sqlite_utils import hookimpl

from emberwatch.query.binding import Binding


@hookimpl
def prepare_connection(conn: sqlite3.Connection) -> None:
    Binding(conn, on_error=lambda error: print(f"emberwatch: {error}", file=sys.stderr))
