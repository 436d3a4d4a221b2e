"""Alerts are stored here before they are sent, and wait for each channel until it takes them."""

import secrets
from collections.abc import Collection

from emberwatch.journal.records import Alert, AlertKind, ChannelHealth
from emberwatch.journal.rows import Connection, alert_of, marks, place_columns
from emberwatch.journal.store import Store

DESKTOP = "desktop"


def new_id() -> str:
    """Unique among many computers' journals too, so receivers can drop repeats by it."""
    return secrets.token_hex(8)


def enqueue(db: Connection, alert: Alert) -> Alert:
    """Part of the transaction that gave cause for the alert."""
    row = {name: value for name, value in vars(alert).items() if name != "place"}
    db.insert("alerts", row | place_columns(alert.place))
    sql = "INSERT INTO outbox (channel, alert, urgent) SELECT name, ?, ? FROM channels"
    db.run(sql, alert.id, alert.urgent)
    return alert


def withdraw_reminders(db: Connection) -> None:
    """Hours offline must not end in a flood of reminders that no longer apply."""
    sql = "DELETE FROM outbox WHERE (SELECT kind FROM alerts WHERE id = alert) = ?"
    db.run(sql, AlertKind.REMINDER)


class Outbox:
    def __init__(self, store: Store) -> None:
        self._store = store

    def use_channels(self, names: Collection[str]) -> None:
        """Later alerts wait for these channels. What waits for any other is dropped."""

        def work(db: Connection) -> None:
            db.run(f"DELETE FROM channels WHERE name NOT IN ({marks(names)})", *names)
            db.run("DELETE FROM outbox WHERE channel NOT IN (SELECT name FROM channels)")
            for name in names:
                db.insert("channels", {"name": name}, "INSERT OR IGNORE")

        self._store.channels = tuple(names)
        self._store.write(work)

    def next_for(self, channel: str) -> Alert | None:
        """Fire and smoke first, then oldest first; what the receiver refused goes last."""
        rows = self._store.current(
            "SELECT alerts.* FROM outbox JOIN alerts ON id = alert WHERE channel = ?"
            " ORDER BY refusals, urgent DESC, outbox.rowid LIMIT 1",
            channel,
        )
        return alert_of(rows[0]) if rows else None

    def delivered(self, channel: str, alert: Alert) -> None:
        def work(db: Connection) -> None:
            db.run("DELETE FROM outbox WHERE alert = ? AND channel = ?", alert.id, channel)
            sql = "UPDATE channels SET error = NULL, delivered = ? WHERE name = ?"
            db.run(sql, self._store.now(), channel)

        self._store.write(work)

    def refused(self, channel: str, alert: Alert) -> None:
        """Keep the alert, but let others pass it."""
        sql = "UPDATE outbox SET refusals = refusals + 1 WHERE alert = ? AND channel = ?"
        self._store.write(Connection.run, sql, alert.id, channel)

    def set_error(self, channel: str, error: str | None) -> None:
        sql = "UPDATE channels SET error = ? WHERE name = ?"
        self._store.write(Connection.run, sql, error, channel)

    def channels(self) -> list[ChannelHealth]:
        waiting = "SELECT count(*) FROM outbox WHERE channel = name"
        rows = self._store.current(f"SELECT *, ({waiting}) AS waiting FROM channels ORDER BY name")
        return [ChannelHealth(**row) for row in rows]

    def alerts(self, incident: str | None = None, limit: int = 50) -> list[Alert]:
        """Delivered or not, newest first."""
        where, values = ("WHERE incident = ?", [incident]) if incident else ("", [])
        sql = f"SELECT * FROM alerts {where} ORDER BY rowid DESC LIMIT ?"
        return [alert_of(row) for row in self._store.lookup(sql, *values, limit)]
