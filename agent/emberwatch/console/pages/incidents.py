"""Incidents: their list, page and report, and what a person does about them."""

import time
from collections.abc import Callable
from functools import partial

from msgspec import Struct
from starlette.responses import Response

from emberwatch.console.visit import Lane, Visit, change, show
from emberwatch.journal.actions import SNOOZE_MINUTES, Actions
from emberwatch.journal.records import Incident, IncidentState
from emberwatch.journal.wording import counted, local_time

PAGE_LENGTH = 30
DECISIONS: dict[str, tuple[Callable[[Actions, str], str], str]] = {
    "acknowledge": (Actions.acknowledge, "Acknowledged."),
    "confirm": (Actions.confirm, "Confirmed, and added to your cases."),
    "false-alarm": (Actions.false_alarm, "Marked as a false alarm, and added to your cases."),
    "snooze": (Actions.snooze, f"Snoozed for {SNOOZE_MINUTES} minutes."),
    "end": (Actions.end, "Ended."),
}


class Listing(Struct):
    state: IncidentState | None = None
    before: float | None = None

    @property
    def states(self) -> list[IncidentState] | None:
        return [self.state] if self.state else None


class Viewing(Struct):
    incident: str
    picture: int | None = None


class Shown(Struct):
    """When the page that the person saw was made."""

    shown: float


def listing(visit: Visit) -> Response:
    asked = visit.read(Listing)
    found = visit.journal.incidents.find(asked.states, until=asked.before, limit=PAGE_LENGTH + 1)
    # Incidents of one instant must not be parted by a page's end, so the next starts with them all.
    older = [{"state": asked.state or "", "before": e.opened + 1e-6} for e in found[PAGE_LENGTH:]]
    return visit.page(
        "incidents.html", incidents=found[:PAGE_LENGTH], state=asked.state, older=older and older[0]
    )


def incident_page(visit: Visit) -> Response:
    asked = visit.read(Viewing)
    incident = visit.journal.incidents.get(asked.incident)
    pictures = visit.journal.incidents.pictures(incident.id)
    chosen = next((each.id for each in pictures if each.id == asked.picture), incident.picture)
    return visit.page(
        "incident.html",
        incident=incident,
        picture=visit.journal.pictures.get(chosen),
        pictures=pictures,
        snooze_minutes=SNOOZE_MINUTES,
    )


def report(visit: Visit) -> Response:
    incident = visit.journal.incidents.get(visit.values["incident"])
    picture = visit.journal.pictures.get(incident.picture)
    made = local_time(time.time())
    return visit.page("report.html", incident=incident, picture=picture, made=made)


def decide(decision: str, visit: Visit) -> Response:
    act, message = DECISIONS[decision]
    action = act(visit.journal.actions, visit.values["incident"])
    return visit.done(message, undo=f"/undo/{action}")


def acknowledge_all(visit: Visit) -> Response:
    shown = visit.read(Shown).shown
    active = visit.journal.incidents.active(limit=None)
    seen = [each.id for each in active if each.ringing and not _is_news(each, shown)]
    action = visit.journal.actions.acknowledge(*seen)
    return visit.done(f"Acknowledged {counted(len(seen), 'incident')}.", undo=f"/undo/{action}")


def _is_news(incident: Incident, shown: float) -> bool:
    """What opened or got worse after the page was made has not been seen, and rings on."""
    return shown < (incident.alerted or incident.last_seen) <= time.time()


def undo(visit: Visit) -> Response:
    visit.journal.actions.undo(visit.values["action"])
    return visit.done("Undone.")


ROUTES = [
    show("/incidents", listing),
    show("/incidents/{incident}", incident_page),
    show("/incidents/{incident}/report", report),
    change("/incidents/acknowledge", acknowledge_all),
    *(
        change(f"/incidents/{{incident}}/{decision}", partial(decide, decision), Lane.SLOW)
        for decision in DECISIONS
    ),
    change("/undo/{action}", undo),
]
