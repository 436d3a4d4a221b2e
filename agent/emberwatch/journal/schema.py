"""The journal's tables. Times are Unix seconds; a name that is not valid UTF-8 is a BLOB."""

import sqlite3
from typing import TYPE_CHECKING

from emberwatch.errors import EmberwatchError

if TYPE_CHECKING:
    from sqlite_utils import Database

# The number of migrations. Kept in `user_version`, so that opening needs no sqlite-utils.
VERSION = 1

_COUNT_NEW = """INSERT INTO tallies
        VALUES (new.source, new.verdict, CAST(new.time AS INT) / 86400, 1)
        ON CONFLICT (source, verdict, day) DO UPDATE SET pictures = pictures + 1"""
_UNCOUNT_OLD = """UPDATE tallies SET pictures = pictures - 1
        WHERE (source, verdict, day) = (old.source, old.verdict, CAST(old.time AS INT) / 86400)"""

# Statements are parted by an empty line.
FIRST_TABLES = f"""
CREATE TABLE pictures (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source TEXT NOT NULL,
    path TEXT,
    size INTEGER,
    mtime_ns INTEGER,
    content_hash TEXT,
    verdict TEXT NOT NULL,  -- fire, smoke, clear, unreadable or leaf
    score REAL,
    rank REAL NOT NULL,  -- the score, or -1 without one
    box TEXT,
    error TEXT,
    seen REAL NOT NULL,
    taken TEXT,  -- ISO 8601, with a zone only if the picture gave one
    time REAL NOT NULL,  -- when it was taken if that is known, else when it was seen
    latitude REAL,
    longitude REAL,
    neighbours TEXT,
    leaf TEXT,
    label TEXT,
    user_case TEXT,
    incident TEXT,
    fingerprint TEXT,
    awaits TEXT  -- 'second look' or 'report'
)

CREATE INDEX pictures_by_rank ON pictures (source, verdict, rank, id, time)

CREATE INDEX pictures_by_time ON pictures (source, verdict, time, id, rank)

CREATE INDEX pictures_by_source ON pictures (source)

CREATE INDEX pictures_by_incident ON pictures (incident, rank) WHERE incident IS NOT NULL

CREATE INDEX pictures_by_content ON pictures (content_hash) WHERE incident IS NOT NULL

CREATE INDEX pictures_with_place ON pictures (source, verdict, rank, time, latitude, longitude)
    WHERE latitude IS NOT NULL

CREATE INDEX pictures_to_match ON pictures (id) WHERE fingerprint IS NOT NULL

CREATE INDEX pictures_awaiting ON pictures (awaits, source) WHERE awaits IS NOT NULL

CREATE INDEX pictures_awaiting_by_path ON pictures (path) WHERE awaits IS NOT NULL

CREATE TABLE tallies (
    source TEXT NOT NULL,
    verdict TEXT NOT NULL,
    day INTEGER NOT NULL,  -- whole days in `time`
    pictures INTEGER NOT NULL,
    PRIMARY KEY (source, verdict, day)
) WITHOUT ROWID

CREATE TABLE files (
    source TEXT NOT NULL,
    folder TEXT NOT NULL,
    name TEXT NOT NULL,
    size INTEGER NOT NULL,
    mtime_ns INTEGER NOT NULL,
    picture INTEGER NOT NULL,
    verdict TEXT NOT NULL,  -- here too, as the ledger outlasts pruned pictures
    PRIMARY KEY (source, folder, name)
) WITHOUT ROWID

CREATE INDEX files_by_stamp ON files (mtime_ns, size)

CREATE TABLE vectors (
    picture INTEGER NOT NULL,
    extractor TEXT NOT NULL,
    version TEXT NOT NULL,
    dtype TEXT NOT NULL,  -- as numpy spells it, such as '<f4'
    vector BLOB NOT NULL,
    PRIMARY KEY (picture, extractor)
)

CREATE TABLE thumbnails (picture INTEGER PRIMARY KEY, jpeg BLOB NOT NULL)

CREATE TABLE frames (picture INTEGER PRIMARY KEY, jpeg BLOB NOT NULL)

CREATE TRIGGER picture_added AFTER INSERT ON pictures BEGIN
    {_COUNT_NEW};
END

CREATE TRIGGER picture_rejudged AFTER UPDATE OF verdict, time ON pictures BEGIN
    {_UNCOUNT_OLD};
    {_COUNT_NEW};
END

CREATE TRIGGER picture_removed AFTER DELETE ON pictures BEGIN
    {_UNCOUNT_OLD};
    DELETE FROM vectors WHERE picture = old.id;
    DELETE FROM thumbnails WHERE picture = old.id;
    DELETE FROM frames WHERE picture = old.id;
END

CREATE TABLE incidents (
    id TEXT PRIMARY KEY,
    source TEXT NOT NULL,
    camera INTEGER NOT NULL,
    state TEXT NOT NULL,  -- open, acknowledged or ended
    verdict TEXT NOT NULL,
    score REAL NOT NULL,
    picture INTEGER NOT NULL,  -- the best one
    pictures INTEGER NOT NULL,
    opened REAL NOT NULL,
    last_seen REAL NOT NULL,
    taken TEXT,
    latitude REAL,
    longitude REAL,
    acknowledged REAL,
    snoozed_until REAL,
    ended REAL,
    outcome TEXT,  -- 'confirmed' or 'false alarm'
    alerted REAL,  -- null while it waits for its backlog's summary
    silent_since REAL NOT NULL,  -- its last alert, reminder or snooze
    area REAL NOT NULL,  -- of the box, when people were last alerted
    box TEXT,  -- around all that people have been shown
    worse_frames INTEGER NOT NULL
)

CREATE INDEX incidents_by_state ON incidents (state, silent_since)

CREATE INDEX incidents_by_time ON incidents (opened)

CREATE INDEX incidents_by_last_seen ON incidents (last_seen)

CREATE INDEX incidents_held ON incidents (source) WHERE alerted IS NULL

CREATE TABLE backlogs (
    source TEXT PRIMARY KEY,
    alerted TEXT NOT NULL,  -- the worst verdict that has alerted at once
    last_seen REAL NOT NULL
)

CREATE TABLE alerts (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    time REAL NOT NULL,
    source TEXT NOT NULL,
    title TEXT NOT NULL,
    detail TEXT NOT NULL,
    incident TEXT,
    verdict TEXT,
    picture INTEGER,
    score REAL,
    latitude REAL,
    longitude REAL,
    state TEXT
)

CREATE INDEX alerts_by_incident ON alerts (incident) WHERE incident IS NOT NULL

CREATE INDEX alerts_by_kind ON alerts (kind, source, time)

CREATE TABLE channels (name TEXT PRIMARY KEY, error TEXT, delivered REAL)

INSERT INTO channels (name) VALUES ('desktop')

CREATE TABLE outbox (
    channel TEXT NOT NULL,
    alert TEXT NOT NULL,
    urgent INTEGER NOT NULL,
    refusals INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (alert, channel)
)

CREATE INDEX outbox_in_order ON outbox (channel, refusals, urgent DESC)

CREATE TABLE sources (
    name TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    state TEXT NOT NULL,
    detail TEXT NOT NULL,
    since REAL NOT NULL,
    announced TEXT NOT NULL,  -- the state that people were last told of
    last_picture REAL
)

CREATE TABLE agent (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    pid INTEGER NOT NULL,
    started REAL NOT NULL,
    beat REAL NOT NULL,
    stopped REAL
)

CREATE TABLE actions (id TEXT PRIMARY KEY, time REAL NOT NULL, undo TEXT NOT NULL)
"""


class NewerJournal(EmberwatchError):
    """The journal was written by a later release."""


def migrate(connection: sqlite3.Connection) -> None:
    """Bring a new or older journal up to date, even if another process is doing the same."""
    version = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > VERSION:
        raise NewerJournal("the journal was written by a newer Emberwatch: install that release")
    if version < VERSION:
        connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
        _apply_migrations(connection)


def _apply_migrations(connection: sqlite3.Connection) -> None:
    from sqlite_utils import Database, Migrations

    migrations = Migrations("journal")
    migrations(name="first_tables")(_first_tables)
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        migrations.apply(Database(connection, execute_plugins=False))
        connection.execute(f"PRAGMA user_version = {VERSION}")


def _first_tables(database: "Database") -> None:
    for statement in FIRST_TABLES.split("\n\n"):
        database.conn.execute(statement)
