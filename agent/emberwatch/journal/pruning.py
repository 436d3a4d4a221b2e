"""Holding the journal, logs and caches to a disk budget, oldest first.

Incidents that have not ended or were confirmed, labelled pictures, waiting alerts and the
ledger are never pruned. The user's cases and a journal set aside are in files of their own.
"""

from collections.abc import Callable
from contextlib import suppress
from os import stat_result
from pathlib import Path

from emberwatch.journal.outbox import DESKTOP
from emberwatch.journal.rows import Connection, Row, marks

# Logs and caches may take this share of the budget; the journal has the rest.
FILES_SHARE = 0.1
# By name, since a home that the user chose may hold their own logs and caches too.
OWN_FILES = (
    *("logs/agent.log*", "logs/supervisor.log*"),
    *("cache/notifications/*.jpg", "cache/features-*.db*"),
)
# Small, since an alert may be waiting for its turn to write.
ROWS_PER_STEP = 200
OLD_ALERTS_S = 90 * 24 * 3600

_KEPT_INCIDENTS = "SELECT id FROM incidents WHERE state != 'ended' OR outcome IS 'confirmed'"
_SPARE = (
    "label IS NULL AND awaits IS NULL AND NOT EXISTS"
    f" (SELECT 1 FROM ({_KEPT_INCIDENTS}) AS kept WHERE kept.id = pictures.incident)"
)
_AWAITED = "SELECT alert FROM outbox"
_ITS_ALERTS = "SELECT id FROM alerts WHERE incident = ?"
# Not to the desktop: a computer that has none would fill its disk.
_STILL_TO_SEND = f"SELECT 1 FROM outbox WHERE alert IN ({_ITS_ALERTS}) AND channel != ?"
# Pictures in which nothing was found go before the evidence of any incident.
_IN_TURN = ("incident IS NULL", "incident IS NOT NULL")

Write = Callable[..., object]


def prune_files(home: Path, budget: int) -> int:
    """Delete the oldest logs and cached files beyond their share; returns the bytes left."""
    files: list[tuple[Path, stat_result]] = []
    for path in (path for pattern in OWN_FILES for path in home.glob(pattern)):
        with suppress(OSError):
            files += [(path, path.stat())] if path.is_file() else []
    size = sum(status.st_size for _, status in files)
    # The log being written is kept; its handler rotates it.
    for path, status in sorted(files, key=lambda file: file[1].st_mtime):
        if size > budget * FILES_SHARE and path.suffix != ".log":
            with suppress(OSError):
                path.unlink()
                size -= status.st_size
    return size


def prune_rows(write: Write, budget: int, now: float) -> None:
    """`write` runs each small step as a transaction of its own."""
    for kind in _IN_TURN:
        after: object = 0
        while after is not None:
            after = write(_prune_step, kind, after, budget)
    write(_forget_old_alerts, now)
    while write(_give_back_pages):
        pass


def bytes_used(db: Connection) -> int:
    pages, free, size = (_pragma(db, n) for n in ("page_count", "freelist_count", "page_size"))
    return (pages - free) * size


def _pragma(db: Connection, name: str) -> int:
    return int(db.execute(f"PRAGMA {name}").fetchone()[0])


def _prune_step(db: Connection, kind: str, after: int, budget: int) -> int | None:
    """The id to go on from, or None when there is no need or nothing more of this kind."""
    if bytes_used(db) <= budget:
        return None
    rows = db.rows(
        f"SELECT id, incident, {kind} AND {_SPARE} AS spare FROM pictures"
        " WHERE id > ? ORDER BY id LIMIT ?",
        *(after, ROWS_PER_STEP),
    )
    for row in rows:
        if row["spare"] and bytes_used(db) > budget:
            _remove(db, row)
    return rows[-1]["id"] if rows else None


def _remove(db: Connection, picture: Row) -> None:
    """An incident goes whole, with its first picture, unless an alert of it is still to send."""
    incident = picture["incident"]
    if incident is None:
        db.run("DELETE FROM pictures WHERE id = ?", picture["id"])
    elif not db.row(_STILL_TO_SEND, incident, DESKTOP):
        labelled = "SELECT 1 FROM pictures WHERE incident = ? AND label IS NOT NULL"
        db.run("DELETE FROM pictures WHERE incident = ? AND label IS NULL", incident)
        if not db.row(labelled, incident):
            db.run(f"DELETE FROM outbox WHERE alert IN ({_ITS_ALERTS})", incident)
            db.run("DELETE FROM alerts WHERE incident = ?", incident)
            db.run("DELETE FROM incidents WHERE id = ?", incident)


def _forget_old_alerts(db: Connection, now: float) -> None:
    kinds = ("reminder", "unreadable", "health", "recovery")
    db.run(
        f"DELETE FROM alerts WHERE kind IN ({marks(kinds)}) AND time < ?"
        f" AND id NOT IN ({_AWAITED})",
        *(*kinds, now - OLD_ALERTS_S),
    )


def _give_back_pages(db: Connection) -> bool:
    before = _pragma(db, "freelist_count")
    # Python steps this pragma only once, and each step frees one page.
    for _ in range(min(before, ROWS_PER_STEP)):
        db.execute("PRAGMA incremental_vacuum(1)").fetchall()
    return _pragma(db, "freelist_count") < before
