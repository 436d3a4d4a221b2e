"""Between Python values and the journal's rows."""

import json
import os
import sqlite3
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from emberwatch.journal.records import (
    Alert,
    AlertKind,
    Incident,
    IncidentState,
    Outcome,
    SeenPicture,
)
from emberwatch.verdicts import Box, Neighbour, Place, Verdict

Row = dict[str, Any]

LEAF = "leaf"
_BINARY_COLUMNS = ("jpeg", "vector")


class Connection(sqlite3.Connection):
    """Takes and gives file names that are not valid UTF-8, which SQLite holds as BLOBs."""

    def run(self, sql: str, *values: object) -> sqlite3.Cursor:
        try:
            return self.execute(sql, values)
        except UnicodeEncodeError:
            return self.execute(sql, [_storable(value) for value in values])

    def rows(self, sql: str, *values: object) -> list[Row]:
        cursor = self.run(sql, *values)
        columns = [column[0] for column in cursor.description]
        return [_named(columns, row) for row in cursor]

    def row(self, sql: str, *values: object) -> Row | None:
        return next(iter(self.rows(sql, *values)), None)

    def insert(self, table: str, row: Mapping[str, object], verb: str = "INSERT") -> int:
        sql = f"{verb} INTO {table} ({', '.join(row)}) VALUES ({marks(row)})"
        return self.run(sql, *row.values()).lastrowid or 0

    def update(self, table: str, key: object, /, **changes: object) -> None:
        assignments = ", ".join(f"{column} = ?" for column in changes)
        self.run(f"UPDATE {table} SET {assignments} WHERE id = ?", *changes.values(), key)


def marks(values: Iterable[object]) -> str:
    return ", ".join("?" for _ in values)


def _storable(value: object) -> object:
    if isinstance(value, str) and any("\ud800" <= letter <= "\udfff" for letter in value):
        return os.fsencode(value)
    return value


def _named(columns: list[str], values: tuple[object, ...]) -> Row:
    return {
        column: os.fsdecode(value)
        if type(value) is bytes and column not in _BINARY_COLUMNS
        else value
        for column, value in zip(columns, values, strict=True)
    }


def place_columns(place: Place | None) -> Row:
    return {"latitude": place and place.latitude, "longitude": place and place.longitude}


def place_of(row: Row) -> Place | None:
    return None if row["latitude"] is None else Place(row["latitude"], row["longitude"])


def box_of(row: Row) -> Box | None:
    return Box(*json.loads(row["box"])) if row["box"] else None


def picture_of(row: Row) -> SeenPicture:
    plain = ("id", "source", "path", "size", "mtime_ns", "content_hash", "score", "error", "seen")
    neighbours = json.loads(row["neighbours"] or "[]")
    return SeenPicture(
        **{column: row[column] for column in (*plain, "user_case", "incident")},
        verdict=None if row["verdict"] == LEAF else Verdict(row["verdict"]),
        box=box_of(row),
        taken=row["taken"] and datetime.fromisoformat(row["taken"]),
        place=place_of(row),
        neighbours=tuple(Neighbour(Verdict(label), *rest) for label, *rest in neighbours),
        leaf=row["leaf"] and json.loads(row["leaf"]),
        label=row["label"] and Verdict(row["label"]),
    )


def incident_of(row: Row) -> Incident:
    times = ("opened", "last_seen", "alerted", "acknowledged", "snoozed_until", "ended")
    plain = ("id", "source", "score", "picture", "pictures", *times)
    return Incident(
        **{column: row[column] for column in plain},
        camera=bool(row["camera"]),
        state=IncidentState(row["state"]),
        verdict=Verdict(row["verdict"]),
        taken=row["taken"] and datetime.fromisoformat(row["taken"]),
        place=place_of(row),
        outcome=row["outcome"] and Outcome(row["outcome"]),
    )


def alert_of(row: Row) -> Alert:
    plain = ("id", "time", "source", "title", "detail", "incident", "picture", "score", "state")
    return Alert(
        **{column: row[column] for column in plain},
        kind=AlertKind(row["kind"]),
        verdict=row["verdict"] and Verdict(row["verdict"]),
        place=place_of(row),
    )
