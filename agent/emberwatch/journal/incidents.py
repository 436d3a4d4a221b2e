"""Reading incidents."""

import math
from collections.abc import Collection

from emberwatch.journal.records import Incident, IncidentState, NotInJournal, SeenPicture
from emberwatch.journal.rows import incident_of, marks, picture_of
from emberwatch.journal.store import Store
from emberwatch.verdicts import Verdict

NOT_ENDED = "state IN ('open', 'acknowledged')"
WORST_FIRST = "verdict = 'fire' DESC, score DESC"


class Incidents:
    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, incident: str) -> Incident:
        rows = self._store.lookup("SELECT * FROM incidents WHERE id = ?", incident)
        if not rows:
            raise NotInJournal(f"the journal has no incident {incident!r}")
        return incident_of(rows[0])

    def find(
        self,
        states: Collection[IncidentState] | None = None,
        since: float | None = None,
        until: float | None = None,
        source: str | None = None,
        limit: int | None = 100,
    ) -> list[Incident]:
        """Those that opened from `since` and before `until`, newest first."""
        states = states or list(IncidentState)
        sql = (
            "SELECT * FROM incidents INDEXED BY incidents_by_time WHERE opened >= ? AND opened < ?"
            f" AND source = coalesce(?, source) AND state IN ({marks(states)})"
            " ORDER BY opened DESC LIMIT ?"
        )
        period = (-math.inf if since is None else since, math.inf if until is None else until)
        values = (*period, source, *states, -1 if limit is None else limit)
        unsaved = self._store.unsaved(sql, *values)
        rows = {row["id"]: row for row in self._store.history(sql, *values) + unsaved}
        newest = sorted(rows.values(), key=lambda row: -row["opened"])
        return [incident_of(row) for row in newest[:limit]]

    def active(self, limit: int | None = 50) -> list[Incident]:
        """Those not ended: ringing before snoozed before acknowledged, then fire, then newest."""
        rows = self._store.current(
            f"SELECT * FROM incidents WHERE {NOT_ENDED} ORDER BY state = 'open' DESC,"
            " snoozed_until IS NULL DESC, verdict = 'fire' DESC, opened DESC LIMIT ?",
            -1 if limit is None else limit,
        )
        return [incident_of(row) for row in rows]

    def counts(self) -> dict[tuple[IncidentState, Verdict], int]:
        """Of those not ended."""
        rows = self._store.current(
            f"SELECT state, verdict, count(*) AS n FROM incidents WHERE {NOT_ENDED} GROUP BY 1, 2"
        )
        return {(IncidentState(row["state"]), Verdict(row["verdict"])): row["n"] for row in rows}

    def pictures(self, incident: str, limit: int = 12) -> list[SeenPicture]:
        """Best first."""
        sql = f"SELECT * FROM pictures WHERE incident = ? ORDER BY {WORST_FIRST}, id LIMIT ?"
        return [picture_of(row) for row in self._store.lookup(sql, incident, limit)]
