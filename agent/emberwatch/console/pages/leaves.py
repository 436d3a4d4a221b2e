"""Drop a leaf's photo, and read which species it may be."""

from base64 import b64encode

from starlette.responses import Response

from emberwatch.console.errands import identify_leaf
from emberwatch.console.filters import key
from emberwatch.console.uploads import receive
from emberwatch.console.visit import BadRequest, Visit, show
from emberwatch.journal.pictures import Filter
from emberwatch.pictures.drawing import thumbnail_jpeg
from emberwatch.watch.plan import absolute

STARTER = "starter"
RECENT = 10


def _models(visit: Visit) -> dict[str, str | None]:
    """By key: the starter model, and those that the settings give to watched folders."""
    paths = [folder.leaf_model for folder in visit.agent.settings.folders if folder.leaf_model]
    whole = [absolute(path, visit.agent.home) for path in paths]
    return {STARTER: None} | {key(path): path for path in whole}


def _chosen(visit: Visit) -> str | None:
    try:
        return _models(visit)[visit.values.get("model", STARTER)]
    except KeyError:
        raise BadRequest("that leaf model is no longer in the settings") from None


def leaves(visit: Visit) -> Response:
    recent = visit.journal.pictures.page(Filter(("leaf",)), "newest", limit=RECENT).pictures
    models = list(filter(None, _models(visit).values()))
    return visit.page("leaves.html", models=models, chosen=_chosen(visit), recent=recent)


def identify(visit: Visit, name: str, data: bytes) -> Response:
    found, note = visit.console.leaves.call(identify_leaf, _chosen(visit), data)
    if found.image is None:
        raise BadRequest(f"it could not be read: {found.error}")
    jpeg = b64encode(thumbnail_jpeg(found.image, found.box)).decode()
    return visit.page("parts/identified.html", found=found, name=name, note=note, jpeg=jpeg)


ROUTES = [show("/leaves", leaves), receive("/leaves/{model}", identify)]
