"""What every request must pass, and the headers that every answer carries.

There are no cookies, because a browser would send them to every other port of this computer too.
A request shows the token as `?token=` or as the first part of its path. Pages link in the second
way, which scripts and pictures inherit. A `?ticket=` is exchanged for the token, once.
"""

import ipaddress
import secrets
from collections import deque
from collections.abc import Iterable, MutableMapping
from typing import Any

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from emberwatch.console.address import CSRF_HEADER, is_loopback, new_token
from emberwatch.console.tickets import TICKETS_PATH

_MOST_TICKETS = 20
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; "
        "font-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # Not "no-referrer", under which a browser may blank the Origin of our own requests.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Lets through to `app` what comes from its own pages. `host` is the address it listens on."""

    def __init__(self, app: ASGIApp, token: str, host: str) -> None:
        self._app, self._token, self._host = app, token, host
        self._tickets: deque[str] = deque(maxlen=_MOST_TICKETS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        root = f"/{self._token}"
        path = root + scope["path"].removeprefix(root)
        app = self._own_answer(Request(scope), path) or self._app
        await app({**scope, "root_path": root, "path": path}, receive, _with_headers(send))

    def _own_answer(self, request: Request, path: str) -> Response | None:
        ticket = request.query_params.get("ticket", "")
        if refusal := self._refusal(request, ticket):
            return PlainTextResponse(refusal, 403)
        if ticket in self._tickets:
            self._tickets.remove(ticket)
            return RedirectResponse(path, 303)
        if (request.method, path) == ("POST", f"/{self._token}{TICKETS_PATH}"):
            self._tickets.append(new_token())
            return PlainTextResponse(self._tickets[-1])
        return None

    def _refusal(self, request: Request, ticket: str) -> str | None:
        host = request.headers.get("host", "")
        if not self._is_own_host(host):
            return "This page does not answer under that host name."
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return "This page does not answer other sites."
        if not (self._has_token(request) or _is_among(ticket, self._tickets)):
            return "This link lacks the right token. Open Emberwatch, or scan its QR code, again."
        if request.method not in ("GET", "HEAD") and CSRF_HEADER not in request.headers:
            return f"A change needs the {CSRF_HEADER} header."
        return None

    def _is_own_host(self, header: str) -> bool:
        """DNS rebinding needs a name that a stranger owns, so no names but ours are answered."""
        name = header[1:].partition("]")[0] if header[:1] == "[" else header.partition(":")[0]
        if name.lower() in ("localhost", self._host.lower()):
            return True
        try:
            return ipaddress.ip_address(name).is_loopback or not is_loopback(self._host)
        except ValueError:
            return False

    def _has_token(self, request: Request) -> bool:
        in_path = request.scope["path"].removeprefix("/").partition("/")[0]
        return _is_among(self._token, (in_path, request.query_params.get("token", "")))


def _is_among(secret: str, candidates: Iterable[str]) -> bool:
    return any(secrets.compare_digest(secret.encode(), each.encode()) for each in candidates)


def _with_headers(send: Send) -> Send:
    async def send_with_headers(message: MutableMapping[str, Any]) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers.update(HEADERS)
            # Only the static files have a tag.
            kept = "private, max-age=300" if "etag" in headers else "no-store"
            headers.setdefault("Cache-Control", kept)
        await send(message)

    return send_with_headers
