"""Adding and changing cameras, and their masks."""

from collections.abc import Mapping
from typing import Any

import msgspec
from starlette.responses import Response

from emberwatch.console.editing import Table, editing, fill, table_of
from emberwatch.console.visit import BadRequest, Lane, Visit, change, show
from emberwatch.settings import CameraSettings
from emberwatch.sources.cameras.address import without_secrets
from emberwatch.verdicts import Box
from emberwatch.watch.plan import parse_sources
from emberwatch.watch.snapshot import SourceView


class Masking(msgspec.Struct):
    masks: str


def new_camera_form(visit: Visit) -> Response:
    return visit.page("parts/camera_form.html", camera=None)


def add_camera(visit: Visit) -> Response:
    with editing(visit) as settings:
        settings.setdefault("cameras", []).append(_filled({}, visit.values))
    return visit.done("The camera is added.")


def camera_form(visit: Visit) -> Response:
    source, camera = _camera(visit)
    address = without_secrets(camera.url)
    return visit.page(
        "parts/camera_form.html",
        name=source.name,
        camera=camera,
        address=address,
        has_password=bool(camera.password or camera.password_env or address != camera.url),
    )


def save_camera(visit: Visit) -> Response:
    with editing(visit) as settings:
        _filled(table_of(settings, _camera(visit)[0]), visit.values)
    return visit.done("The camera is saved.")


def masks_form(visit: Visit) -> Response:
    source, camera = _camera(visit)
    seen = visit.agent.glimpse(source.name)
    return visit.page("parts/masks_form.html", name=source.name, camera=camera, seen=seen)


def save_masks(visit: Visit) -> Response:
    try:
        masks = msgspec.json.decode(visit.read(Masking).masks, type=list[Box])
    except msgspec.DecodeError as error:
        raise BadRequest(f"those are not masks: {error}") from None
    with editing(visit) as settings:
        table_of(settings, _camera(visit)[0])["masks"] = masks
    return visit.done("The masks are saved.")


def _camera(visit: Visit) -> tuple[SourceView, CameraSettings]:
    source = visit.source()
    if not isinstance(source.settings, CameraSettings):
        raise BadRequest("that source is not a camera")
    return source, source.settings


def _filled(table: Table, form: Mapping[str, Any]) -> Table:
    """The form shows the address without its secrets: sent back like that, it keeps them."""
    fill(table, form, shown=("name", "user", "sensitivity"), secret=("password",))
    url = str(form.get("url", "")).strip().strip('"')
    if "url" not in table or form.get("forget_password") or url != without_secrets(table["url"]):
        table["url"] = _checked(url)
    return table


def _checked(url: str) -> str:
    if "***" in url:
        raise BadRequest("type the whole address again: *** stands for a hidden password")
    if not isinstance(parse_sources([url])[0], CameraSettings):
        raise BadRequest("the address must be like camera:0, rtsp://… or http://…, or a video file")
    return url


ROUTES = [
    show("/settings/cameras/new", new_camera_form),
    change("/settings/cameras/new", add_camera, Lane.SLOW),
    show("/settings/cameras/{source}", camera_form),
    change("/settings/cameras/{source}", save_camera, Lane.SLOW),
    show("/settings/cameras/{source}/masks", masks_form),
    change("/settings/cameras/{source}/masks", save_masks, Lane.SLOW),
]
