"""What people do to incidents and pictures. Labels become cases, and each step can be undone."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from emberwatch.errors import EmberwatchError
from emberwatch.journal.evidence import Evidence
from emberwatch.journal.incidents import Incidents
from emberwatch.journal.outbox import DESKTOP, new_id, withdraw_reminders
from emberwatch.journal.pictures import Pictures
from emberwatch.journal.records import IncidentState, NotInJournal, Outcome, SeenPicture
from emberwatch.journal.rows import Connection, Row
from emberwatch.journal.store import Store
from emberwatch.verdicts import Verdict

if TYPE_CHECKING:
    from emberwatch.cases.user import UserCases

SNOOZE_MINUTES = 15
LONGEST_SNOOZE_MINUTES = 24 * 60
ACTIONS_KEPT = 1000

_ANY_RINGING = "SELECT 1 FROM incidents WHERE state = 'open' AND snoozed_until IS NULL"


class ActionRefused(EmberwatchError):
    """The incident or picture is not in a state that allows it."""


@dataclass
class Undo:
    """What one action changed, by id, as it was before. A case that did not exist is None."""

    id: str = field(default_factory=new_id)
    incidents: dict[str, Row] = field(default_factory=dict)
    pictures: dict[str, Row] = field(default_factory=dict)
    cases: dict[str, str | None] = field(default_factory=dict)


class Actions:
    """Each action returns the id that `undo` takes."""

    def __init__(
        self, store: Store, incidents: Incidents, pictures: Pictures, evidence: Evidence
    ) -> None:
        self._store = store
        self._incidents = incidents
        self._pictures = pictures
        self._evidence = evidence

    @cached_property
    def _cases(self) -> UserCases:
        from emberwatch.cases.user import UserCases

        return UserCases(self._store.path.parent)

    def acknowledge(self, *incidents: str) -> str:
        """Someone has seen them: no more reminders, unless one gets worse."""
        return self._apply({incident: self._acknowledged(incident) for incident in incidents})

    def snooze(self, incident: str, minutes: float = SNOOZE_MINUTES) -> str:
        """Silent for a while, unless it gets worse; then it rings again."""
        if not 0 < minutes <= LONGEST_SNOOZE_MINUTES:
            raise ActionRefused(
                f"a snooze lasts more than 0 and up to {LONGEST_SNOOZE_MINUTES} minutes"
            )
        if self._incidents.get(incident).state is IncidentState.ENDED:
            raise ActionRefused(f"incident {incident} has ended, so there is nothing to snooze")
        now = self._store.now()
        snoozed = {"state": IncidentState.OPEN, "snoozed_until": now + 60 * minutes}
        return self._apply({incident: snoozed | {"silent_since": now}})

    def end(self, incident: str) -> str:
        """It is over: anything seen from now on is a new incident."""
        return self._apply({incident: self._ended(incident)})

    def confirm(self, incident: str) -> str:
        """It is real. It is acknowledged and never pruned, and its best picture becomes a case."""
        found = self._incidents.get(incident)
        changes = self._acknowledged(incident) | {"outcome": Outcome.CONFIRMED}
        return self._judge(incident, changes, found.verdict)

    def false_alarm(self, incident: str) -> str:
        """It ends, and its best picture becomes a `clear` case, which silences that scene."""
        changes = self._ended(incident) | {"outcome": Outcome.FALSE_ALARM}
        return self._judge(incident, changes, Verdict.CLEAR)

    def label(self, picture: int, label: Verdict) -> str:
        """Make a case of any picture. For an incident's only picture, that settles the incident."""
        if label is Verdict.UNREADABLE:
            raise ActionRefused("a label is fire, smoke or clear")
        seen, undo = self._pictures.get(picture), Undo()
        labels = self._teach([seen], label, undo)
        return self._apply(self._settled_by(seen, label), labels, undo)

    def undo(self, action: str | None = None) -> list[str]:
        """Take back an action, by default the latest. Returns the incidents that it had changed."""
        where, values = ("WHERE id = ?", [action]) if action else ("", [])
        sql = f"SELECT * FROM actions {where} ORDER BY rowid DESC LIMIT 1"
        rows = self._store.current(sql, *values)
        if not rows:
            raise NotInJournal("there is nothing to undo")
        undo = Undo(**json.loads(rows[0]["undo"]))
        self._unteach(undo.cases)
        self._store.write(_restore, undo)
        self._store.notify()
        return list(undo.incidents)

    def _acknowledged(self, incident: str) -> Row:
        found = self._incidents.get(incident)
        state = found.state if found.state is IncidentState.ENDED else IncidentState.ACKNOWLEDGED
        when = found.acknowledged or self._store.now()
        return {"state": state, "acknowledged": when, "snoozed_until": None}

    def _ended(self, incident: str) -> Row:
        ended = self._incidents.get(incident).ended or self._store.now()
        return self._acknowledged(incident) | {"state": IncidentState.ENDED, "ended": ended}

    def _settled_by(self, picture: SeenPicture, label: Verdict) -> dict[str, Row]:
        incident = picture.incident
        if incident and label.alarms:
            return {incident: self._acknowledged(incident) | {"outcome": Outcome.CONFIRMED}}
        if incident and self._is_last_suspect(incident, picture):
            return {incident: self._ended(incident) | {"outcome": Outcome.FALSE_ALARM}}
        return {}

    def _is_last_suspect(self, incident: str, picture: SeenPicture) -> bool:
        sql = "SELECT 1 FROM pictures WHERE incident = ? AND id != ? AND label IS NOT 'clear'"
        return not self._store.current(f"{sql} LIMIT 1", incident, picture.id)

    def _judge(self, incident: str, changes: Row, label: Verdict) -> str:
        """A change of mind also relabels the pictures that the opposite outcome had taught."""
        best, undo = self._incidents.get(incident).picture, Undo()
        pictures = [
            picture
            for picture in self._incidents.pictures(incident, limit=-1)
            if picture.id == best or (picture.label and picture.label.alarms != label.alarms)
        ]
        # First, as reading the picture's file may hang on a dead share, or fail.
        self._apply({incident: changes}, undo=undo)
        try:
            return self._apply({}, self._teach(pictures, label, undo), undo)
        except EmberwatchError as error:
            outcome = changes["outcome"]
            raise ActionRefused(f"marked as {outcome}, but not learnt: {error}") from None

    def _teach(self, pictures: list[SeenPicture], label: Verdict, undo: Undo) -> dict[int, Row]:
        before = {case.id: case.label.value for case in self._cases.list()}
        labels = {}
        for picture in pictures:
            image = self._evidence.image(picture.id)
            case = self._cases.add(image, label, origin=picture.path or picture.source)
            undo.cases.setdefault(case.id, before.get(case.id))
            labels[picture.id] = {"label": label, "user_case": case.id}
            # Its file has gone since, so the earlier case was made from other pixels.
            if picture.user_case in before and picture.user_case != case.id:
                self._cases.relabel(picture.user_case, label)
                undo.cases.setdefault(picture.user_case, before[picture.user_case])
        return labels

    def _unteach(self, labels: Mapping[str, str | None]) -> None:
        for case in labels.keys() & {case.id for case in self._cases.list() if labels}:
            if label := labels[case]:
                self._cases.relabel(case, Verdict(label))
            else:
                self._cases.remove(case)

    def _apply(
        self,
        incidents: Mapping[str, Row],
        pictures: Mapping[int, Row] | None = None,
        undo: Undo | None = None,
    ) -> str:
        now = self._store.now()
        action = self._store.write(_change, incidents, pictures or {}, undo or Undo(), now)
        self._store.notify()
        return action


def _change(
    db: Connection,
    incidents: Mapping[str, Row],
    pictures: Mapping[int, Row],
    undo: Undo,
    now: float,
) -> str:
    for incident, changes in incidents.items():
        undo.incidents[incident] = _swap(db, "incidents", incident, changes, "alerted")
        _silence(db, incident)
    for picture, changes in pictures.items():
        undo.pictures[str(picture)] = _swap(db, "pictures", picture, changes)
    row = {"id": undo.id, "time": now, "undo": json.dumps(vars(undo))}
    position = db.insert("actions", row, "REPLACE")
    db.run("DELETE FROM actions WHERE rowid <= ?", position - ACTIONS_KEPT)
    return undo.id


def _swap(db: Connection, table: str, key: object, changes: Row, *also: str) -> Row:
    before = db.row(f"SELECT {', '.join([*changes, *also])} FROM {table} WHERE id = ?", key)
    if before is None:
        raise ActionRefused("older entries cannot be changed until the journal can be written")
    db.update(table, key, **changes)
    return before


def _silence(db: Connection, incident: str) -> None:
    """Whoever acts on an incident at this computer needs no late notification of it."""
    db.run(
        "DELETE FROM outbox WHERE channel = ? AND alert IN"
        " (SELECT id FROM alerts WHERE incident = ? AND kind IN ('incident', 'escalation'))",
        *(DESKTOP, incident),
    )
    if not db.row(f"{_ANY_RINGING} LIMIT 1"):
        withdraw_reminders(db)


def _restore(db: Connection, undo: Undo) -> None:
    for incident, before in undo.incidents.items():
        alerted = before.pop("alerted")
        # An incident that has alerted anew since then must go on ringing.
        if not db.row(f"{_ANY_RINGING} AND id = ? AND alerted IS NOT ?", incident, alerted):
            db.update("incidents", incident, **before)
    for picture, before in undo.pictures.items():
        db.update("pictures", int(picture), **before)
    db.run("DELETE FROM actions WHERE id = ?", undo.id)
