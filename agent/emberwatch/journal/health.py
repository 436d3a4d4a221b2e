"""Each source's state, announced once per change, and the agent's heartbeat."""

import os
from collections.abc import Collection, Mapping

from emberwatch.journal import notices
from emberwatch.journal.outbox import enqueue
from emberwatch.journal.records import Alert, Heartbeat, SourceHealth
from emberwatch.journal.rows import Connection, marks
from emberwatch.journal.store import Store

OK = "ok"
# Not known yet, and a video file played to its end.
NOT_FAULTS = (OK, "starting", "ended")
# The name under which the journal reports on itself.
JOURNAL = "journal"


class Health:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._started = store.now()
        # To fill in again a journal that was begun anew.
        self._reported: dict[str, tuple[str, str, str]] = {}

    def report(
        self, source: str, state: str, detail: str = "", kind: str = "folder"
    ) -> Alert | None:
        """Store a source's state, and an alert if that is a new fault or the end of one."""
        self._reported[source] = kind, str(state), detail
        alert = self._store.write(_report, source, kind, str(state), detail, self._store.now())
        if alert:
            self._store.notify()
        return alert

    def keep_only(self, sources: Collection[str]) -> None:
        """Forget the sources that are no longer watched."""
        kept = [JOURNAL, *sources]
        for name in self._reported.keys() - kept:
            self._reported.pop(name, None)
        sql = f"DELETE FROM sources WHERE name NOT IN ({marks(kept)})"
        self._store.write(Connection.run, sql, *kept)

    def sources(self) -> list[SourceHealth]:
        """The journal itself is among them only while something is wrong with it."""
        rows = self._store.current(
            "SELECT name, kind, state, detail, since, last_picture FROM sources"
            " WHERE NOT (name = ? AND state = ?) ORDER BY name",
            JOURNAL,
            OK,
        )
        return [SourceHealth(**row) for row in rows]

    def beat(self, last_pictures: Mapping[str, float] | None = None) -> None:
        """The agent is alive, and these sources gave their latest pictures at these times."""

        def work(db: Connection) -> None:
            row = {"id": 1, "pid": os.getpid(), "started": self._started}
            db.insert("agent", row | {"beat": self._store.now()}, "REPLACE")
            stored = {row["name"] for row in db.rows("SELECT name FROM sources")}
            for source, report in self._reported.copy().items():
                if source not in stored:
                    _report(db, source, *report, self._store.now())
            for source, time in (last_pictures or {}).items():
                db.run("UPDATE sources SET last_picture = ? WHERE name = ?", time, source)

        self._store.write(work)

    def stop(self) -> None:
        self._store.write(Connection.update, "agent", 1, stopped=self._store.now())

    def heartbeat(self) -> Heartbeat | None:
        rows = self._store.current("SELECT pid, started, beat, stopped FROM agent")
        return Heartbeat(**rows[0]) if rows else None


def _report(
    db: Connection, source: str, kind: str, state: str, detail: str, now: float
) -> Alert | None:
    old = db.row("SELECT * FROM sources WHERE name = ?", source) or {"announced": OK}
    is_news = state != old["announced"] and (state == OK or state not in NOT_FAULTS)
    row = old | {"name": source, "kind": kind, "state": state, "detail": detail}
    if state != old.get("state"):
        row["since"] = now
    db.insert("sources", row | {"announced": state if is_news else old["announced"]}, "REPLACE")
    notice = notices.recovery if state == OK else notices.fault
    return enqueue(db, notice(source, kind, state, detail, now)) if is_news else None
