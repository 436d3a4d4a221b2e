"""One picture, always by its id and never by a path: to look at, and to label."""

from msgspec import Struct
from starlette.responses import Response

from emberwatch.cases.user import UserCases
from emberwatch.console.filters import file_name
from emberwatch.console.visit import Lane, Visit, change, show
from emberwatch.pictures.drawing import thumbnail_jpeg
from emberwatch.verdicts import Verdict

# Brief, because a second look may still add a box to a picture.
KEEP_BRIEFLY = {"Cache-Control": "private, max-age=60"}
CASE_SIDE = 192


class Labelling(Struct):
    picture: int
    label: Verdict


def jpeg(data: bytes) -> Response:
    return Response(data, media_type="image/jpeg", headers=KEEP_BRIEFLY)


def thumbnail(visit: Visit) -> Response:
    return jpeg(visit.journal.evidence.thumbnail(visit.values["picture"]))


def marked(visit: Visit) -> Response:
    return jpeg(visit.journal.evidence.marked(visit.values["picture"]))


def case(visit: Visit) -> Response:
    image = UserCases(visit.agent.home).image(visit.values["case"])
    return jpeg(thumbnail_jpeg(image, side=CASE_SIDE))


def viewer(visit: Visit) -> Response:
    picture = visit.journal.pictures.get(visit.values["picture"])
    return visit.page("parts/viewer.html", picture=picture)


def label(visit: Visit) -> Response:
    asked = visit.read(Labelling)
    action = visit.journal.actions.label(asked.picture, asked.label)
    return _relabelled(
        visit, f"is labelled {asked.label}", f"/pictures/{asked.picture}/undo/{action}"
    )


def undo_label(visit: Visit) -> Response:
    visit.journal.actions.undo(visit.values["action"])
    return _relabelled(visit, "is as it was before")


def _relabelled(visit: Visit, words: str, undo: str | None = None) -> Response:
    picture = visit.journal.pictures.get(visit.values["picture"])
    badge = visit.html("parts/label.html", picture=picture)
    return visit.done(f"{file_name(picture)} {words}.", undo, badge)


ROUTES = [
    show("/pictures/{picture:int}", viewer),
    show("/pictures/{picture:int}/thumbnail", thumbnail, Lane.PICTURES),
    show("/pictures/{picture:int}/marked", marked, Lane.PICTURES),
    show("/cases/{case}", case, Lane.PICTURES),
    change("/pictures/{picture:int}/label", label, Lane.SLOW),
    change("/pictures/{picture:int}/undo/{action}", undo_label),
]
