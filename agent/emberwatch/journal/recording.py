"""A sighting becomes a picture, its ledger entry, its incident and its alert, all or nothing."""

import json
import os
from contextlib import suppress

from emberwatch.journal.evidence import evidence_rows
from emberwatch.journal.files import PICTURE_AT_PATH, SECOND_LOOK, stop_awaiting
from emberwatch.journal.records import Recorded, Sighting
from emberwatch.journal.rows import LEAF, Connection, Row, place_columns
from emberwatch.journal.tracking import track
from emberwatch.journal.vectors import vector_rows
from emberwatch.verdicts import Judgement, Verdict

REPORT = "report"


class Entry:
    """Encodes pictures and vectors up front, so that the journal is locked only briefly."""

    def __init__(self, sighting: Sighting, now: float) -> None:
        judgement, file = sighting.judgement, sighting.file
        self._sighting = sighting
        self._alarms = judgement.verdict.alarms and sighting.leaf is None
        self._ledger_key = None
        if file and file.mtime_ns is not None:
            self._ledger_key = (sighting.source, *os.path.split(file.path))
        self._picture = _picture_row(sighting, now) | {"fingerprint": self._fingerprint()}
        self._attachments = [("vectors", row) for row in vector_rows(judgement.vectors)]
        if judgement.image and (self._alarms or not self._ledger_key):
            self._attachments += evidence_rows(judgement.image, judgement.box)

    def _fingerprint(self) -> str | None:
        """Only for photos that alarm; empty for one that came with no image."""
        if not (self._alarms and self._sighting.file):
            return None
        from emberwatch.pictures.fingerprint import fingerprint

        image = self._sighting.judgement.image
        return f"{fingerprint(image):x}" if image else ""

    def write(self, db: Connection) -> Recorded:
        picture = self._write_picture(db)
        for table, row in self._attachments:
            db.insert(table, row | {"picture": picture["id"]}, "REPLACE")
        if self._ledger_key:
            entry = (*self._ledger_key, picture["size"], picture["mtime_ns"], picture["id"])
            db.run("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", *entry, picture["verdict"])
        if not self._alarms:
            return Recorded(picture["id"])
        camera = self._sighting.file is None
        return Recorded(picture["id"], *track(db, picture, camera, self._sighting.backlog))

    def _write_picture(self, db: Connection) -> Row:
        picture: Row = dict(self._picture)
        earlier = db.row(PICTURE_AT_PATH, *self._ledger_key) if self._ledger_key else None
        if self._ledger_key:
            stop_awaiting(db, picture["source"], picture["path"])
        if not (earlier and self._replaces(earlier)):
            return picture | {"id": db.insert("pictures", picture), "incident": None}
        # A file that stays unreadable is reported once, however often it is tried.
        if self._is_same_file(earlier) and earlier["error"] and picture["error"]:
            picture["awaits"] = earlier["awaits"]
        db.update("pictures", earlier["id"], **picture)
        return earlier | picture

    def _replaces(self, earlier: Row) -> bool:
        """A second look or a retry takes the earlier row's place, but erases no evidence."""
        if earlier["incident"] and not self._alarms:
            return False
        return earlier["verdict"] == Verdict.UNREADABLE or self._is_same_file(earlier)

    def _is_same_file(self, earlier: Row) -> bool:
        """Size and time alone do not tell: a copy may keep both, and show another fire."""
        facts = ("size", "mtime_ns", "content_hash")
        return all(earlier[column] == self._picture[column] for column in facts)


def _picture_row(sighting: Sighting, now: float) -> Row:
    judgement = sighting.judgement
    is_leaf = sighting.leaf is not None and judgement.verdict is not Verdict.UNREADABLE
    score = None if is_leaf or judgement.score is None else float(judgement.score)
    return {
        "source": sighting.source,
        **dict.fromkeys(("path", "size", "mtime_ns", "content_hash")),
        **(vars(sighting.file) if sighting.file else {}),
        "verdict": LEAF if is_leaf else judgement.verdict,
        "score": score,
        "rank": -1 if score is None else score,
        "box": judgement.box and json.dumps([round(float(edge), 4) for edge in judgement.box]),
        "error": judgement.error,
        "seen": now,
        "taken": judgement.taken and judgement.taken.isoformat(),
        "time": _capture_time(judgement) or now,
        **place_columns(judgement.place),
        "neighbours": _neighbours_json(judgement),
        "leaf": json.dumps(sighting.leaf) if is_leaf else None,
        "awaits": _awaits(judgement),
    }


def _capture_time(judgement: Judgement) -> float | None:
    # A camera whose clock was never set can give a year that the system cannot count to.
    with suppress(OverflowError, OSError, ValueError):
        return max(0, judgement.taken.timestamp()) if judgement.taken else None
    return None


def _neighbours_json(judgement: Judgement) -> str | None:
    brief = [
        (each.label, round(float(each.distance), 4), each.source, each.user_case)
        for each in judgement.neighbours
    ]
    return json.dumps(brief, separators=(",", ":")) if brief else None


def _awaits(judgement: Judgement) -> str | None:
    if judgement.verdict is Verdict.UNREADABLE:
        return REPORT
    return SECOND_LOOK if judgement.wants_second_look else None
