"""The console as the agent starts and stops it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from emberwatch.console.address import Address, load_address, save_address
from emberwatch.console.listener import Listener
from emberwatch.paths import user_home

if TYPE_CHECKING:
    from starlette.types import ASGIApp


class Console:
    """The web pages of a running agent."""

    def __init__(self, agent: Any) -> None:
        self.agent = agent
        self.address = load_address(user_home()) or Address()

    def start(self) -> str:
        """Begin to listen, and return the board's URL with its token."""
        self._listener = Listener("127.0.0.1", self.address.port, self._build)
        self.address = replace(self.address, port=self._listener.port)
        save_address(self.address, user_home())
        self._listener.start()
        return self.address.url()

    def stop(self) -> None:
        self._listener.stop()

    def incident_url(self, incident: int | str) -> str:
        return self.address.url(f"/incidents/{incident}")

    def _build(self, port: int) -> ASGIApp:
        from starlette.applications import Starlette

        from emberwatch.console.guards import Guard

        return Guard(Starlette(), self.address.token, self.address.host)
