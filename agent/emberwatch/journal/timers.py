"""What happens to incidents as time passes: reminders, endings and summaries."""

from collections import Counter

from emberwatch.journal import notices
from emberwatch.journal.incidents import NOT_ENDED, WORST_FIRST
from emberwatch.journal.merging import CAMERA_QUIET_S, PHOTO_WINDOW_S
from emberwatch.journal.outbox import enqueue, withdraw_reminders
from emberwatch.journal.recording import REPORT
from emberwatch.journal.records import Alert, AlertKind
from emberwatch.journal.rows import Connection, incident_of

REMIND_AFTER_S = 5 * 60
SUMMARY_AFTER_S = 60
# Unreadable pictures are gathered this long, and reported at most once a minute per source.
UNREADABLE_GATHER_S = 3
UNREADABLE_EVERY_S = 60
CLOCK_SLACK_S = 5

# Ages are taken as abs(): a time in the future means that the clock was set back while the
# agent was off, and waiting for it could silence an incident for years.
_SNOOZE_OVER = f"snoozed_until <= ?1 OR snoozed_until AND silent_since > ?1 + {CLOCK_SLACK_S}"
_MOST_PRESSING = f"{WORST_FIRST}, opened DESC"
_RINGING = "state = 'open' AND snoozed_until IS NULL AND alerted IS NOT NULL"
# A camera that has gone dark may have burnt: only one that sees nothing is quiet.
_NOT_YET_QUIET = f"state != 'ok' OR abs(?1 - since) < {CAMERA_QUIET_S}"
_OVER = f"""
    abs(?1 - last_seen) > iif(camera, {CAMERA_QUIET_S}, {PHOTO_WINDOW_S}) AND (
        state = 'acknowledged'
        OR camera AND source NOT IN (
            SELECT name FROM sources WHERE state != 'ended' AND ({_NOT_YET_QUIET})))
"""


def advance(db: Connection, now: float) -> list[Alert]:
    db.run(
        "UPDATE incidents SET state = 'ended', ended = ?1, snoozed_until = NULL"
        f" WHERE {NOT_ENDED} AND {_OVER}",
        now,
    )
    alerts = [*_summaries(db, now), _remind(db, now), *_report_unreadable(db, now)]
    return [alert for alert in alerts if alert]


def shift(db: Connection, seconds: float) -> None:
    """The clock has jumped: move running timers with it, so that none fires early or late."""
    db.run(
        "UPDATE incidents SET last_seen = last_seen + ?1, silent_since = silent_since + ?1,"
        f" snoozed_until = snoozed_until + ?1, alerted = alerted + ?1 WHERE {NOT_ENDED}",
        seconds,
    )
    db.run("UPDATE backlogs SET last_seen = last_seen + ?", seconds)
    db.run("UPDATE sources SET since = since + ?", seconds)


def _remind(db: Connection, now: float) -> Alert | None:
    """One reminder stands for every ringing incident."""
    woken = db.run(
        f"UPDATE incidents SET snoozed_until = NULL WHERE state = 'open' AND ({_SNOOZE_OVER})", now
    ).rowcount
    overdue = f"SELECT 1 FROM incidents WHERE {_RINGING} AND silent_since NOT BETWEEN ? AND ?"
    if not (woken or db.row(f"{overdue} LIMIT 1", now - REMIND_AFTER_S, now + CLOCK_SLACK_S)):
        return None
    ringing = db.run(f"UPDATE incidents SET silent_since = ? WHERE {_RINGING}", now).rowcount
    worst = db.row(f"SELECT * FROM incidents WHERE {_RINGING} ORDER BY {_MOST_PRESSING} LIMIT 1")
    withdraw_reminders(db)
    return enqueue(db, notices.reminder(incident_of(worst), ringing, now)) if worst else None


def _summaries(db: Connection, now: float) -> list[Alert | None]:
    """A long backlog, or one cut short by a crash, does not keep its fires to itself."""
    db.run("DELETE FROM backlogs WHERE abs(? - last_seen) > ?", now, PHOTO_WINDOW_S)
    waiting = db.rows(
        "SELECT DISTINCT source FROM incidents INDEXED BY incidents_held"
        " WHERE alerted IS NULL AND abs(? - silent_since) > ?",
        *(now, SUMMARY_AFTER_S),
    )
    return [sum_up(db, row["source"], now) for row in waiting]


def finish_backlog(db: Connection, source: str, now: float) -> Alert | None:
    db.run("DELETE FROM backlogs WHERE source = ?", source)
    return sum_up(db, source, now)


def sum_up(db: Connection, source: str, now: float) -> Alert | None:
    """One alert for the incidents that a backlog has held back."""
    held = "alerted IS NULL AND source = ?1"
    unseen = f"FROM incidents INDEXED BY incidents_held WHERE {held} AND state = 'open'"
    verdicts = Counter(row["verdict"] for row in db.rows(f"SELECT verdict {unseen}", source))
    worst = db.row(f"SELECT * {unseen} ORDER BY {_MOST_PRESSING} LIMIT 1", source)
    db.run(f"UPDATE incidents SET alerted = ?2, silent_since = ?2 WHERE {held}", source, now)
    if not worst:
        return None
    return enqueue(db, notices.backlog_summary(incident_of(worst), verdicts, now))


def _report_unreadable(db: Connection, now: float) -> list[Alert]:
    due = db.rows(
        "SELECT source FROM pictures WHERE awaits = ?1 GROUP BY source"
        " HAVING abs(?2 - min(seen)) >= ?3 AND NOT EXISTS (SELECT 1 FROM alerts WHERE kind = ?4"
        "   AND alerts.source = pictures.source AND time BETWEEN ?2 - ?5 AND ?2)",
        *(REPORT, now, UNREADABLE_GATHER_S, AlertKind.UNREADABLE, UNREADABLE_EVERY_S),
    )
    return [_report_unreadable_of(db, row["source"], now) for row in due]


def _report_unreadable_of(db: Connection, source: str, now: float) -> Alert:
    table, waiting = "pictures INDEXED BY pictures_awaiting", "WHERE awaits = ? AND source = ?"
    pictures = db.rows(f"SELECT path, error FROM {table} {waiting}", REPORT, source)
    db.run(f"UPDATE {table} SET awaits = NULL {waiting}", REPORT, source)
    return enqueue(db, notices.unreadable(source, pictures, now))
