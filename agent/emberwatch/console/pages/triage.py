"""Going through many pictures: ranked, filtered, plotted, or like a given one."""

from dataclasses import replace

from starlette.responses import Response

from emberwatch.console.choice import JUDGED, Choice
from emberwatch.console.errands import nearest_pictures
from emberwatch.console.plot import plot_of
from emberwatch.console.uploads import receive
from emberwatch.console.visit import Lane, Visit, show
from emberwatch.journal.pictures import Filter, Order
from emberwatch.verdicts import Verdict

PAGE_LENGTH = 60
MOST_MARKS = 2000
DROPPED = "Dropped pictures"


def triage(visit: Visit) -> Response:
    choice, pictures = visit.read(Choice), visit.journal.pictures
    sources = pictures.sources()
    wanted = choice.filter(sources)
    counts = pictures.counts(replace(wanted, verdicts=()))
    return visit.page(
        "triage.html",
        choice=choice,
        sources=sources,
        counts={verdict: counts[verdict] for verdict in Verdict},
        judged=sum(counts[verdict] for verdict in JUDGED),
        **_view(visit, choice, wanted),
    )


def _view(visit: Visit, choice: Choice, wanted: Filter) -> dict[str, object]:
    pictures = visit.journal.pictures
    if choice.view == "positions" and choice.verdict is not Verdict.UNREADABLE:
        positions = pictures.places(wanted, MOST_MARKS)
        return {"plot": positions and plot_of(positions), "most_marks": MOST_MARKS}
    order: Order = "score" if choice.view == "score" else "newest"
    return {"page": pictures.page(wanted, order, choice.after, PAGE_LENGTH)}


def similar(visit: Visit) -> Response:
    picture = visit.journal.pictures.get(visit.values["picture"])
    distances = visit.console.searches.call(
        nearest_pictures, visit.agent.home, picture.id, PAGE_LENGTH
    )
    matches = [(each, distances[each.id]) for each in visit.journal.pictures.many(distances)]
    return visit.page("similar.html", picture=picture, matches=matches)


def judge(visit: Visit, name: str, data: bytes) -> Response:
    picture = visit.journal.pictures.get(visit.agent.submit(data, name, DROPPED))
    return visit.page("parts/judged.html", picture=picture)


ROUTES = [
    show("/triage", triage),
    show("/pictures/{picture:int}/similar", similar, Lane.SLOW),
    receive("/triage/upload", judge),
]
