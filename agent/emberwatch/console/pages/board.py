"""The live board, as a page among the others and as a kiosk's whole screen."""

import time
from functools import partial

from starlette.exceptions import HTTPException
from starlette.responses import Response

from emberwatch.console.pages.pictures import jpeg
from emberwatch.console.pages.settings import welcome
from emberwatch.console.situation import situation_of
from emberwatch.console.visit import Lane, Visit, show
from emberwatch.journal.health import JOURNAL
from emberwatch.journal.pictures import Filter
from emberwatch.pictures.drawing import thumbnail_jpeg
from emberwatch.verdicts import Verdict

RECENT_INCIDENTS = 5
DAY_S = 86_400


def start(visit: Visit) -> Response:
    """The first-run page, until there is something to show."""
    has_sources = visit.agent.snapshot().sources
    return board(visit) if has_sources or visit.journal.incidents.counts() else welcome(visit)


def board(visit: Visit, template: str = "board.html") -> Response:
    journal, now = visit.journal, situation_of(visit.agent)
    recent = journal.incidents.find(limit=RECENT_INCIDENTS)
    listed = {each.id: each for each in [*now.incidents, *recent]}
    unread = journal.pictures.counts(Filter((Verdict.UNREADABLE,), since=time.time() - DAY_S))
    return visit.page(
        template,
        situation=lambda: now,
        incidents=list(listed.values())[:RECENT_INCIDENTS],
        unreadable=unread.total(),
        journal_faults=[each for each in journal.health.sources() if each.name == JOURNAL],
        failing=[each for each in journal.outbox.channels() if each.error],
        shown=time.time(),
    )


def standing(visit: Visit) -> Response:
    """For the pages on which nothing else is live."""
    return visit.page("parts/pulse.html")


def latest(side: int, visit: Visit) -> Response:
    source = visit.source()
    if glimpse := visit.agent.glimpse(source.name):
        return jpeg(thumbnail_jpeg(glimpse.image, side=side))
    picture = visit.journal.pictures.latest(source.name)
    # A failed folder may be a dead share, on which reading the file would hang.
    if picture is None or source.health.state.is_fault:
        raise HTTPException(404, "that source has no picture to show")
    return jpeg(visit.journal.evidence.thumbnail(picture.id))


ROUTES = [
    show("/", start),
    show("/board", board),
    show("/kiosk", partial(board, template="kiosk.html")),
    show("/standing", standing),
    show("/sources/{source}/latest", partial(latest, 480), Lane.PICTURES),
    show("/sources/{source}/view", partial(latest, 1280), Lane.PICTURES),
]
