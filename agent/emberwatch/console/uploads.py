"""Pictures sent as a request's whole body, and the limits on them."""

import time
from collections import deque
from collections.abc import Callable
from tempfile import TemporaryFile
from typing import IO

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from emberwatch.console.visit import TEMPLATES, Lane, Visit

MAX_UPLOAD_BYTES = 64_000_000
MAX_NAME_LENGTH = 200
TOO_LARGE = f"It is larger than the limit of {MAX_UPLOAD_BYTES // 1_000_000} MB."

TEMPLATES.globals.update(upload_limit=MAX_UPLOAD_BYTES, too_large=TOO_LARGE)


class Allowance:
    """So many uploads in any minute."""

    def __init__(self, per_minute: int) -> None:
        self._recent: deque[float] = deque(maxlen=per_minute)

    def take(self) -> None:
        now = time.monotonic()
        if len(self._recent) == self._recent.maxlen and now - self._recent[0] < 60:
            limit = f"The limit is {self._recent.maxlen} photos a minute: send it again shortly."
            raise HTTPException(429, limit, {"Retry-After": "60"})
        self._recent.append(now)


def receive(
    path: str, handler: Callable[[Visit, str, bytes], Response], allowance: Allowance | None = None
) -> Route:
    """A route that gives `handler` a file's name and bytes."""

    async def endpoint(request: Request) -> Response:
        _check_size(int(request.headers.get("content-length", 0)))
        if allowance:
            allowance.take()
        # It waits on disk, so that many slow senders take no memory.
        with TemporaryFile() as file:
            await _spool(request, file)
            return await Visit(request, request.path_params).run(
                lambda visit: handler(visit, _name_of(request), file.read()), Lane.UPLOADS
            )

    return Route(path, endpoint, methods=["POST"])


async def _spool(request: Request, file: IO[bytes]) -> None:
    async for chunk in request.stream():
        _check_size(file.tell() + len(chunk))
        file.write(chunk)
    file.seek(0)


def _check_size(size: int) -> None:
    if size > MAX_UPLOAD_BYTES:
        raise HTTPException(413, TOO_LARGE)


def _name_of(request: Request) -> str:
    """Only a label: without its folders, it cannot pass for a file on this computer."""
    name = request.query_params.get("name", "").replace("\\", "/").rpartition("/")[2]
    return name[-MAX_NAME_LENGTH:] or "picture"
