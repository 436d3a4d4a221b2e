"""Each picture's vectors, stored with their extractor's version."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from emberwatch.journal.rows import Connection, Row
from emberwatch.journal.store import Store

if TYPE_CHECKING:
    from numpy.typing import NDArray

ROWS_PER_READ = 5000


def vector_rows(vectors: Mapping[str, NDArray[Any]]) -> list[Row]:
    return [
        {"extractor": name, "version": _version(name), "dtype": v.dtype.str, "vector": v.tobytes()}
        for name, v in vectors.items()
    ]


def _version(extractor: str) -> str:
    from emberwatch.descriptors.registry import get_extractor

    return get_extractor(extractor).version


class Vectors:
    """Vectors of another version than today's extractor are given out only on request."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def of(self, picture: int, kindred: bool = False) -> dict[str, NDArray[Any]]:
        import numpy as np

        from emberwatch.descriptors.registry import extractor_names, get_extractor

        def is_usable(row: Row) -> bool:
            extractor = get_extractor(row["extractor"])
            return row["version"] in (extractor.version, *(extractor.kindred if kindred else ()))

        rows = self._store.lookup("SELECT * FROM vectors WHERE picture = ?", picture)
        return {
            row["extractor"]: np.frombuffer(row["vector"], row["dtype"])
            for row in rows
            if row["extractor"] in extractor_names() and is_usable(row)
        }

    def matrix(self, extractor: str, after: int = 0) -> tuple[NDArray[Any], NDArray[Any]]:
        """Ascending picture ids above `after`, and one row for each; (0, 0) if there is none."""
        import numpy as np

        ids: list[int] = []
        data, dtype = bytearray(), "f4"
        while rows := self._read(extractor, ids[-1] if ids else after):
            ids += [row["picture"] for row in rows]
            data += b"".join(row["vector"] for row in rows)
            dtype = rows[0]["dtype"]
        matrix = np.frombuffer(data, dtype).reshape(len(ids), -1 if ids else 0)
        return np.array(ids, np.int64), matrix

    def _read(self, extractor: str, after: int) -> list[Row]:
        return self._store.history(
            "SELECT picture, dtype, vector FROM vectors"
            " WHERE picture > ? AND extractor = ? AND version = ? ORDER BY picture LIMIT ?",
            *(after, extractor, _version(extractor), ROWS_PER_READ),
        )

    def store(self, picture: int, vectors: Mapping[str, NDArray[Any]]) -> None:
        """Add vectors that were computed later, for another descriptor."""

        def work(db: Connection) -> None:
            for row in vector_rows(vectors):
                db.insert("vectors", row | {"picture": picture}, "REPLACE")

        self._store.write_to_disk(work)
