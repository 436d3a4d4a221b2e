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
from emberwatch.console.likeness import Likeness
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
    app = _app(console, ROUTES)
    app.state.likeness = Likeness(console.agent.home)
    return Guard(app, console.address.token, host)


def phone_app(console: Console, host: str) -> Guard:
    """It has no route to the journal or the settings, so its token cannot reach them."""
    return Guard(_app(console, phone.routes()), console.address.phone_token, host)


def _app(console: Console, routes: Sequence[Route]) -> Starlette:
    static = Mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    explained = (EmberwatchError, HTTPException, ClientDisconnect)
    app = Starlette(routes=[*routes, static], exception_handlers=dict.fromkeys(explained, _explain))
    app.state.console, app.state.lanes = console, new_lanes()
    return app


async def _explain(request: Request, error: Exception) -> Response:
    """A page for a person who followed a link, and bare words for our scripts to show."""
    if isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, error.headers
    else:
        status, message, headers = 404 if isinstance(error, NotInJournal) else 400, str(error), None
    message = legible(sentence(message))
    if "text/html" in request.headers.get("accept", ""):
        return HTMLResponse(Visit(request).html("error.html", message=message), status, headers)
    return PlainTextResponse(message, status, headers)
