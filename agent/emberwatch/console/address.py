"""Where the console is: its ports and tokens, kept in the home so that they outlast a restart."""

import secrets
from pathlib import Path

import msgspec

from emberwatch.errors import EmberwatchError
from emberwatch.paths import user_home
from emberwatch.writing import replacing

FILE_NAME = "console.json"
VERSION = 1
CSRF_HEADER = "X-Emberwatch"
LOOPBACK = "127.0.0.1"
# Hosts that mean "listen everywhere", each with the one to open from this computer.
EVERY_INTERFACE = {"0.0.0.0": LOOPBACK, "::": "::1"}


class NewerAddressFile(EmberwatchError):
    """A later release wrote the file."""


def is_loopback(host: str) -> bool:
    return host in ("localhost", "::1") or host.startswith("127.")


def new_token() -> str:
    return secrets.token_hex(16)


class Address(msgspec.Struct, frozen=True):
    """`host` is what a browser on this computer connects to. Port 0 is one not chosen yet."""

    version: int = VERSION
    host: str = LOOPBACK
    port: int = 0
    token: str = msgspec.field(default_factory=new_token)
    phone_port: int = 0
    phone_token: str = msgspec.field(default_factory=new_token)

    def url(self, path: str = "/") -> str:
        return page_url(self.host, self.port, self.token, path)


def origin_of(host: str, port: int) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def page_url(host: str, port: int, token: str, path: str = "/") -> str:
    return f"{origin_of(host, port)}{path}?token={token}"


def load_address(home: Path) -> Address | None:
    """None if there is none yet. A damaged file counts as none: it holds nothing of the user's."""
    try:
        address = msgspec.json.decode((home / FILE_NAME).read_bytes(), type=Address)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
    if address.version > VERSION:
        raise NewerAddressFile(f"{home / FILE_NAME} is from a newer Emberwatch: upgrade")
    return address


def save_address(address: Address, home: Path) -> None:
    """Written whole or not at all, and readable by its owner alone."""
    home.mkdir(parents=True, exist_ok=True)
    with replacing(home / FILE_NAME, private=True) as file:
        file.write(msgspec.json.encode(address))


def console_url(home: Path | None = None, path: str = "/") -> str | None:
    """The console of the agent that runs, or last ran, in `home`. None if none ever did."""
    address = load_address(home or user_home())
    return address.url(path) if address else None


def incident_url(incident: str, home: Path | None = None) -> str | None:
    """An incident's page."""
    return console_url(home, f"/incidents/{incident}")
