"""The read-only case base: one SQLite file, with one compressed matrix for each extractor.

Every value is a zlib stream, whose checksum makes damage loud wherever it falls.
"""

import json
import sqlite3
import zlib
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from emberwatch.cases.labels import CaseError, parse_label
from emberwatch.descriptors.registry import get_extractor
from emberwatch.paths import shipped_file
from emberwatch.writing import replacing

FORMAT = 1
_APPLICATION_ID = 0x45574342
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE facts (name TEXT PRIMARY KEY, json BLOB NOT NULL);
CREATE TABLE vectors (
    extractor TEXT PRIMARY KEY, version TEXT NOT NULL, dtype TEXT NOT NULL, planes BLOB NOT NULL
);
"""


class StoredVectors(NamedTuple):
    """One row for each case, and the version of the extractor that made them."""

    version: str
    matrix: NDArray[Any]


class ShippedCases:
    """A case base, read a part at a time as it is needed. Safe to share between threads."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = (path or shipped_file("cases.db")).absolute()
        self._matrices: dict[str, NDArray[Any]] = {}
        self._check_format()
        self.labels: NDArray[np.str_] = np.array(self._fact("labels"))
        self.versions: dict[str, str] = dict(self._select("SELECT extractor, version FROM vectors"))

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def sources(self) -> list[str]:
        """The data set to credit for each case."""
        return list(self._fact("sources"))

    @cached_property
    def names(self) -> list[str]:
        """Each case's file, relative to the labelled folder, with forward slashes."""
        return list(self._fact("names"))

    @cached_property
    def meta(self) -> dict[str, Any]:
        """Whatever the builder stored beside the cases, such as a calibration."""
        return dict(self._fact("meta"))

    def matrix(self, extractor_name: str) -> NDArray[Any]:
        """The read-only vectors, (cases, values), if today's extractor made them."""
        extractor = get_extractor(extractor_name)
        if extractor.name not in self._matrices:
            version, matrix = self.stored(extractor.name)
            if version != extractor.version:
                raise CaseError(
                    f"the case base {self.path} holds {extractor.name} vectors of version "
                    f"{version}, but the extractor is version {extractor.version}: reinstall "
                    "Emberwatch, or rebuild the base with models/build_cases.py"
                )
            self._matrices[extractor.name] = matrix
        return self._matrices[extractor.name]

    def stored(self, extractor_name: str) -> StoredVectors:
        """An extractor's vectors as they were written, whatever their version."""
        if extractor_name not in self.versions:
            raise CaseError(
                f"the case base {self.path} has no {extractor_name} vectors, only "
                f"{', '.join(map(str, self.versions))}; models/build_cases.py adds others"
            )
        query = "SELECT version, dtype, planes FROM vectors WHERE extractor = ?"
        try:
            [(version, dtype, planes)] = self._select(query, extractor_name)
            return StoredVectors(version, _unpack(planes, np.dtype(dtype), len(self)))
        except (zlib.error, ValueError, TypeError) as error:
            raise self._damaged(error) from error

    def _check_format(self) -> None:
        if not self.path.is_file():
            raise CaseError(f"the case base {self.path} is missing: reinstall Emberwatch")
        [(kind, version)] = self._select("SELECT * FROM pragma_application_id, pragma_user_version")
        if kind != _APPLICATION_ID:
            raise self._damaged("it is not a case base")
        if version > FORMAT:
            raise CaseError(f"the case base {self.path} needs a newer Emberwatch")

    def _fact(self, name: str) -> Any:
        try:
            [(packed,)] = self._select("SELECT json FROM facts WHERE name = ?", name)
            return json.loads(zlib.decompress(packed))
        except (zlib.error, ValueError, TypeError) as error:
            raise self._damaged(error) from error

    def _select(self, query: str, *values: str) -> list[Any]:
        address = f"{self.path.as_uri()}?mode=ro&immutable=1"
        try:
            with closing(sqlite3.connect(address, uri=True)) as connection:
                return connection.execute(query, values).fetchall()
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise self._damaged(error) from error

    def _damaged(self, cause: object) -> CaseError:
        return CaseError(f"the case base {self.path} is damaged ({cause}): reinstall Emberwatch")


def write_case_base(
    path: Path,
    *,
    names: Sequence[str],
    labels: Sequence[str],
    sources: Sequence[str],
    vectors: Mapping[str, StoredVectors],
    meta: Mapping[str, object] | None = None,
) -> None:
    """Write a whole base. An older file at `path` stays until the new one is complete."""
    _check_rows(len(labels), {"names": names, "sources": sources}, vectors)
    facts = {
        "names": list(names),
        "labels": [parse_label(label) for label in labels],
        "sources": list(sources),
        "meta": dict(meta or {}),
    }
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(_SCHEMA)
        for name, value in facts.items():
            packed = zlib.compress(json.dumps(value, allow_nan=False).encode())
            connection.execute("INSERT INTO facts VALUES (?, ?)", (name, packed))
        for name, (version, matrix) in sorted(vectors.items()):
            row = (name, version, matrix.dtype.str, _pack(matrix))
            connection.execute("INSERT INTO vectors VALUES (?, ?, ?, ?)", row)
        connection.commit()
        with replacing(path) as file:
            file.write(connection.serialize())


def update_case_base(
    path: Path,
    *,
    vectors: Mapping[str, StoredVectors] | None = None,
    meta: Mapping[str, object] | None = None,
) -> None:
    """Add or replace some extractors' vectors and some keys of `meta`, keeping the rest."""
    base = ShippedCases(path)
    write_case_base(
        path,
        names=base.names,
        labels=base.labels.tolist(),
        sources=base.sources,
        vectors={name: base.stored(name) for name in base.versions} | dict(vectors or {}),
        meta=base.meta | dict(meta or {}),
    )


def _check_rows(
    count: int, columns: Mapping[str, Sequence[str]], vectors: Mapping[str, StoredVectors]
) -> None:
    if count == 0:
        raise CaseError("a case base needs at least one case")
    lengths = {name: len(column) for name, column in columns.items()}
    for name, length in (lengths | {name: len(v.matrix) for name, v in vectors.items()}).items():
        if length != count:
            raise CaseError(f"there are {count} labels, but {length} rows of {name}")
    for name, (_, matrix) in vectors.items():
        if not np.isfinite(matrix).all():
            raise CaseError(f"the {name} vectors hold values that are not finite")


def _pack(matrix: NDArray[Any]) -> bytes:
    """All first bytes, then all second bytes: like with like is smaller, and inflates sooner."""
    planes = np.ascontiguousarray(matrix).view(np.uint8).reshape(-1, matrix.itemsize).T
    return zlib.compress(planes.tobytes())


def _unpack(packed: bytes, dtype: np.dtype[Any], rows: int) -> NDArray[Any]:
    planes = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(dtype.itemsize, -1)
    matrix = np.stack(list(planes), axis=1).view(dtype).reshape(rows, -1)
    matrix.flags.writeable = False
    return matrix
