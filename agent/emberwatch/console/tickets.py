"""Links that work once, for a browser's command line, which every user of the computer can read."""

from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from emberwatch.console.address import CSRF_HEADER, load_address, origin_of
from emberwatch.errors import EmberwatchError
from emberwatch.paths import user_home

TICKETS_PATH = "/tickets"
_PATIENCE_SECONDS = 10


class NoTicket(EmberwatchError):
    """The console is not running."""


def single_use_url(path: str = "/", home: Path | None = None) -> str:
    """A link without the token. The running console sends its first user on to `path`."""
    address = load_address(home or user_home())
    if address is None:
        raise NoTicket("the console has never run")
    try:
        with closing(HTTPConnection(address.host, address.port, _PATIENCE_SECONDS)) as console:
            console.request("POST", f"/{address.token}{TICKETS_PATH}", headers={CSRF_HEADER: "1"})
            answer = console.getresponse()
            ticket = answer.read().decode()
    except (OSError, HTTPException) as error:
        raise NoTicket("the console does not answer") from error
    if answer.status != HTTPStatus.OK:
        raise NoTicket("the console refused its own token: stop Emberwatch and start it again")
    return f"{origin_of(address.host, address.port)}{path}?ticket={ticket}"
