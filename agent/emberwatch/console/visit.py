"""A request as the pages see it, and the kinds of route that lead to them.

Handlers are plain functions that may block. Each runs in a thread of its lane, so that slow work
cannot keep the board from answering.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import jinja2
import msgspec
from anyio import CapacityLimiter, to_thread
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from emberwatch.console.filters import FILTERS, key
from emberwatch.console.situation import situation_of
from emberwatch.errors import EmberwatchError
from emberwatch.journal.wording import legible

if TYPE_CHECKING:
    from emberwatch.console.server import Console
    from emberwatch.journal.journal import Journal
    from emberwatch.watch.agent import Agent
    from emberwatch.watch.snapshot import SourceView

T = TypeVar("T")
MAX_FORM_BYTES = 64_000


def _as_text(value: object) -> object:
    return legible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    finalize=_as_text,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters.update(FILTERS)


def compile_board() -> None:
    """Ahead of the first visit, which may be a click on a fire's notification."""
    parts = ("macros", "board", "incidents", "icons", "standing")
    for name in ("board", "page", "shell", *(f"parts/{part}" for part in parts)):
        TEMPLATES.get_template(f"{name}.html")


class BadRequest(EmberwatchError):
    """What was sent is not what the page asks for."""


class Lane(Enum):
    """The kinds of work that must not wait for each other."""

    PAGES = "pages"
    PICTURES = "pictures"
    UPLOADS = "uploads"
    SLOW = "slow"


def new_lanes() -> dict[Lane, CapacityLimiter]:
    """One upload at a time, and two decodings, bound the memory that the console can take."""
    threads = {Lane.PAGES: 4, Lane.PICTURES: 2, Lane.UPLOADS: 1, Lane.SLOW: 4}
    return {lane: CapacityLimiter(count) for lane, count in threads.items()}


@dataclass(frozen=True)
class Visit:
    """`values` are those of the query or the posted JSON, and of the path."""

    request: Request
    values: Mapping[str, Any] = field(default_factory=dict)

    @property
    def console(self) -> Console:
        console: Console = self.request.app.state.console
        return console

    @property
    def agent(self) -> Agent:
        return self.console.agent

    @property
    def journal(self) -> Journal:
        return self.agent.journal

    @property
    def root(self) -> str:
        """What every link starts with."""
        return str(self.request.scope["root_path"])

    def source(self) -> SourceView:
        """The watched source whose key is in the path."""
        for source in self.agent.snapshot().sources:
            if key(source.name) == self.values["source"]:
                return source
        raise BadRequest("that source is no longer watched")

    def read(self, kind: type[T]) -> T:
        """The values as a struct. An empty field counts as left out."""
        filled = {name: value for name, value in self.values.items() if value != ""}
        try:
            return msgspec.convert(filled, kind, strict=False)
        except msgspec.ValidationError as error:
            raise BadRequest(str(error)) from None

    def html(self, template: str, **values: Any) -> str:
        values.setdefault("situation", partial(situation_of, self.agent))
        return TEMPLATES.get_template(template).render(root=self.root, **values)

    def page(self, template: str, **values: Any) -> HTMLResponse:
        return HTMLResponse(self.html(template, **values))

    def done(self, message: str, undo: str | None = None, parts: str = "") -> Response:
        """The answer to a change: words, the path that undoes it, and HTML to replace by id."""
        answer = {"message": legible(message), "undo": undo and self.root + undo, "parts": parts}
        return Response(msgspec.json.encode(answer), media_type="application/json")

    async def run(self, handler: Callable[[Visit], Response], lane: Lane) -> Response:
        limiter = self.request.app.state.lanes[lane]
        return await to_thread.run_sync(handler, self, limiter=limiter, abandon_on_cancel=True)


def show(path: str, handler: Callable[[Visit], Response], lane: Lane = Lane.PAGES) -> Route:
    """A route that changes nothing."""

    async def endpoint(request: Request) -> Response:
        return await Visit(request, {**request.query_params, **request.path_params}).run(
            handler, lane
        )

    return Route(path, endpoint)


def change(path: str, handler: Callable[[Visit], Response], lane: Lane = Lane.PAGES) -> Route:
    """A route that takes a JSON object by POST."""

    async def endpoint(request: Request) -> Response:
        try:
            values = msgspec.json.decode(await request.body() or b"{}", type=dict[str, Any])
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise BadRequest(str(error)) from None
        return await Visit(request, {**values, **request.path_params}).run(handler, lane)

    return Route(path, endpoint, methods=["POST"], max_body_size=MAX_FORM_BYTES)
