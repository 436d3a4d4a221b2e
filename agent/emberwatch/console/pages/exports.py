"""Downloads: one incident, or the incidents or pictures that match the triage filters."""

import math
from collections.abc import Iterator
from datetime import date

from starlette.responses import Response

from emberwatch.console.choice import Choice
from emberwatch.console.pages.incidents import Listing
from emberwatch.console.visit import BadRequest, Lane, Visit, show
from emberwatch.journal.exports import Export, export, spreadsheet
from emberwatch.journal.pictures import Filter, Pictures
from emberwatch.journal.records import Incident, SeenPicture
from emberwatch.journal.wording import iso_time
from emberwatch.verdicts import Verdict

# An export is made in the agent's own memory.
MOST_PICTURES = 50_000
MOST_INCIDENTS = 10_000
PICTURES_PER_READ = 500
PICTURE_COLUMNS = (
    *("path", "verdict", "score", "label", "error", "taken", "seen"),
    *("latitude", "longitude", "source", "incident"),
)


def incidents(visit: Visit) -> Response:
    one = visit.values.get("incident")
    chosen = [visit.journal.incidents.get(one)] if one else _matching_incidents(visit)
    name = f"incident-{chosen[0].id}" if one else f"incidents-{date.today()}"
    return _download(export(chosen, visit.values["format"], visit.journal), name)


def pictures(visit: Visit) -> Response:
    """Unreadable files are among them, or the list would pass for a whole card."""
    choice, journal = visit.read(Choice), visit.journal
    wanted = choice.filter(journal.pictures.sources(), otherwise=tuple(Verdict))
    if journal.pictures.counts(wanted).total() > MOST_PICTURES:
        raise BadRequest(f"an export holds {MOST_PICTURES:,} pictures: choose a source or dates")
    rows = map(_row, _every(journal.pictures, wanted))
    return _download(spreadsheet(PICTURE_COLUMNS, rows), f"pictures-{date.today()}")


def _matching_incidents(visit: Visit) -> list[Incident]:
    wanted = visit.read(Choice).filter(visit.journal.pictures.sources())
    states = visit.read(Listing).states
    found = visit.journal.incidents.find(states, source=wanted.source, limit=MOST_INCIDENTS + 1)
    if len(found) > MOST_INCIDENTS:
        raise BadRequest(f"there are over {MOST_INCIDENTS:,} incidents: use `emberwatch export`")
    return [each for each in found if _matches(each, wanted)]


def _matches(incident: Incident, wanted: Filter) -> bool:
    """Dated as its picture is in triage: by when it was taken, or else seen."""
    when = incident.taken.timestamp() if incident.taken else incident.opened
    in_time = (wanted.since or -math.inf) <= when < (wanted.until or math.inf)
    return in_time and incident.verdict in wanted.verdicts


def _every(journal: Pictures, wanted: Filter) -> Iterator[SeenPicture]:
    page = journal.page(wanted, limit=PICTURES_PER_READ)
    yield from page.pictures
    while page.next is not None:
        page = journal.page(wanted, after=page.next, limit=PICTURES_PER_READ)
        yield from page.pictures


def _row(picture: SeenPicture) -> tuple[object, ...]:
    score = picture.score and round(picture.score, 4)
    times = picture.taken and picture.taken.isoformat(), iso_time(picture.seen)
    place = [round(degrees, 7) for degrees in picture.place] if picture.place else (None, None)
    judged = picture.verdict, score, picture.label, picture.error
    return picture.path, *judged, *times, *place, picture.source, picture.incident


def _download(file: Export, name: str) -> Response:
    attachment = f'attachment; filename="emberwatch-{name}{file.suffix}"'
    return Response(file.content, 200, {"Content-Disposition": attachment}, file.media_type)


ROUTES = [
    show("/export/pictures", pictures, Lane.SLOW),
    show("/export/{format}", incidents, Lane.SLOW),
]
