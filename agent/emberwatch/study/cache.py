"""Vectors already extracted, by the content of the picture file."""

import sqlite3
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from emberwatch import __version__
from emberwatch.descriptors.extractor import Vector
from emberwatch.paths import user_home

_SCHEMA = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS vectors (
        digest TEXT, name TEXT, version TEXT, dtype TEXT, vector BLOB, PRIMARY KEY (digest, name)
    );
"""


class FeatureCache:
    """For one thread. A damaged, locked or unwritable cache costs time, never the result."""

    def __init__(self, home: Path | None = None) -> None:
        # Another release may decode pictures differently, so each has a file of its own.
        self.path = (home or user_home()) / "cache" / f"features-{__version__}.db"
        self._connection = self._open() or self._open() or sqlite3.connect(":memory:")

    def get(self, digest: str, versions: Mapping[str, str]) -> dict[str, Vector]:
        """Those of a file's vectors that are stored in the version wanted, by name."""
        query = "SELECT name, version, dtype, vector FROM vectors WHERE digest = ?"
        with suppress(sqlite3.Error):
            return {
                name: np.frombuffer(vector, dtype)
                for name, version, dtype, vector in self._connection.execute(query, [digest])
                if versions.get(name) == version
            }
        return {}

    def put(self, digest: str, versions: Mapping[str, str], vectors: Mapping[str, Vector]) -> None:
        """Stores those of the vectors that `versions` names."""
        rows = [
            (digest, name, versions[name], vector.dtype.str, vector.tobytes())
            for name, vector in vectors.items()
            if name in versions
        ]
        with suppress(sqlite3.Error), self._connection:
            self._connection.executemany("REPLACE INTO vectors VALUES (?, ?, ?, ?, ?)", rows)

    def close(self) -> None:
        self._connection.close()

    def _open(self) -> sqlite3.Connection | None:
        """None if it fails; a damaged file is then removed, so that a second try can work."""
        with suppress(OSError, sqlite3.Error):
            self.path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.parent.mkdir(exist_ok=True)
            connection = sqlite3.connect(self.path, timeout=1)
            try:
                return connection.executescript(_SCHEMA).connection
            except sqlite3.Error as error:
                connection.close()
                if type(error) is sqlite3.DatabaseError:
                    self.path.unlink()
        return None
