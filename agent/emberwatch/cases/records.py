"""A user's case, as a value and as rows of the store."""

import hashlib
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple, Self

import numpy as np

from emberwatch.descriptors.extractor import Vector
from emberwatch.verdicts import Verdict

COLUMNS = "id, label, origin, note, labelled"


@dataclass(frozen=True)
class UserCase:
    """A picture that a person labelled. `origin` is the file or camera that it came from."""

    id: str
    label: Verdict
    origin: str
    note: str
    labelled: datetime

    @classmethod
    def from_row(cls, row: tuple[Any, ...]) -> Self:
        case_id, label, origin, note, labelled = row
        time = datetime.fromisoformat(labelled)
        return cls(case_id, Verdict(label), _text(origin), _text(note), time)

    def as_row(self) -> tuple[object, ...]:
        time = self.labelled.isoformat()
        return self.id, self.label.value, _bytes(self.origin), _bytes(self.note), time

    def as_json(self) -> dict[str, object]:
        return {
            "id": self.id,
            "label": self.label.value,
            "path": self.origin,
            "note": self.note,
            "labelled": self.labelled.isoformat(),
        }


class Reading(NamedTuple):
    """One picture's vector, and the version of the extractor that made it."""

    version: str
    vector: Vector


@dataclass(frozen=True)
class WholeCase:
    """A case with its picture, and its vectors by extractor name."""

    case: UserCase
    jpeg: bytes
    readings: Mapping[str, Reading]


def id_of(jpeg: bytes) -> str:
    return hashlib.sha256(jpeg).hexdigest()[:16]


def find_case(connection: sqlite3.Connection, case_id: str) -> UserCase | None:
    if not case_id.isascii():
        return None
    row = connection.execute(f"SELECT {COLUMNS} FROM cases WHERE id = ?", (case_id,)).fetchone()
    return None if row is None else UserCase.from_row(row)


def read_whole(connection: sqlite3.Connection, case_id: str) -> WholeCase | None:
    query = f"SELECT {COLUMNS}, jpeg FROM cases JOIN pictures USING (id) WHERE id = ?"
    row = connection.execute(query, (case_id,)).fetchone()
    if row is None:
        return None
    query = "SELECT extractor, version, dtype, vector FROM vectors WHERE id = ?"
    readings = {
        name: Reading(version, np.frombuffer(vector, dtype))
        for name, version, dtype, vector in connection.execute(query, (case_id,))
    }
    return WholeCase(UserCase.from_row(row[:-1]), row[-1], readings)


def write_whole(connection: sqlite3.Connection, whole: WholeCase) -> None:
    """Store a case, in place of any other of the same picture."""
    connection.execute("DELETE FROM cases WHERE id = ?", (whole.case.id,))
    connection.execute("INSERT INTO cases VALUES (?, ?, ?, ?, ?)", whole.case.as_row())
    connection.execute("INSERT INTO pictures VALUES (?, ?)", (whole.case.id, whole.jpeg))
    write_readings(connection, whole.case.id, whole.readings)


def relabel(connection: sqlite3.Connection, case: UserCase) -> None:
    """Take the label and its time from `case`, and its note unless that is empty."""
    _, label, _, note, labelled = case.as_row()
    connection.execute(
        "UPDATE cases SET label = ?, labelled = ?, note = coalesce(?, note) WHERE id = ?",
        (label, labelled, note or None, case.id),
    )


def write_readings(
    connection: sqlite3.Connection, case_id: str, readings: Mapping[str, Reading]
) -> None:
    """Does nothing for a case that was removed in the meantime."""
    connection.executemany(
        "INSERT OR REPLACE INTO vectors SELECT id, ?, ?, ?, ? FROM cases WHERE id = ?",
        [
            (name, version, vector.dtype.str, vector.tobytes(), case_id)
            for name, (version, vector) in readings.items()
        ],
    )


# File names need not be valid Unicode, and SQLite's text must be.
def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _text(stored: bytes) -> str:
    return stored.decode("utf-8", "surrogatepass")
