"""Links that work once, for a browser's command line, which every user of the computer can read."""

from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException

from emberwatch.console.address import CSRF_HEADER, Address, origin_of
from emberwatch.errors import EmberwatchError

TICKETS_PATH = "/tickets"
_PATIENCE_SECONDS = 10


class NoTicket(EmberwatchError):
    """The console is not running."""


def single_use_url(address: Address, path: str = "/") -> str:
    """A link without the token. The running console sends its first user on to `path`."""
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
