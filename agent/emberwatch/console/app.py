"""The two web applications: the console, and the phones' upload page."""

from __future__ import annotations

import mimetypes
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from emberwatch.console.filters import sentence
from emberwatch.console.guards import Guard
from emberwatch.console.pages import (
    board,
    cameras,
    channels,
    exports,
    folders,
    incidents,
    leaves,
    phone,
    pictures,
    running,
    settings,
    triage,
)
from emberwatch.console.visit import Visit, new_lanes
from emberwatch.errors import EmberwatchError
from emberwatch.journal.records import NotInJournal
from emberwatch.journal.wording import legible

if TYPE_CHECKING:
    from emberwatch.console.server import Console

PAGES = (board, incidents, triage, pictures, leaves, exports)
SETTINGS_PAGES = (settings, folders, cameras, channels, running)
ROUTES = [route for page in (*PAGES, *SETTINGS_PAGES) for route in page.ROUTES]

# Windows takes these from its registry, where a wrong one would make browsers refuse our files.
mimetypes.add_type("text/javascript", ".js")
mimetypes.add_type("text/css", ".css")
mimetypes.add_type("image/svg+xml", ".svg")


def console_app(console: Console, host: str) -> Guard:
    return Guard(_app(console, ROUTES), console.address.token, host)


def phone_app(console: Console, host: str) -> Guard:
    """It has no route to the journal or the settings, so its token cannot reach them."""
    return Guard(_app(console, phone.routes()), console.address.phone_token, host)


def _app(console: Console, routes: Sequence[Route]) -> Starlette:
    static = Mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    explained = (EmberwatchError, HTTPException, ClientDisconnect, OSError)
    app = Starlette(routes=[*routes, static], exception_handlers=dict.fromkeys(explained, _explain))
    app.state.console, app.state.lanes = console, new_lanes()
    return app


async def _explain(request: Request, error: Exception) -> Response:
    """A page for a person who followed a link, and bare words for our scripts to show."""
    status, cause = _status_and_cause(error)
    message, headers = legible(sentence(cause)), getattr(error, "headers", None)
    if "text/html" in request.headers.get("accept", ""):
        return HTMLResponse(Visit(request).html("error.html", message=message), status, headers)
    return PlainTextResponse(message, status, headers)


def _status_and_cause(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    if isinstance(error, OSError):
        # Without its file's name, since a phone may be reading.
        return 500, f"the Emberwatch computer reports: {error.strerror}"
    return 404 if isinstance(error, NotInJournal) else 400, str(error)
