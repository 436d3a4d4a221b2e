"""The console as the agent starts and stops it."""

from __future__ import annotations

import logging
import threading
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from emberwatch.console.address import (
    EVERY_INTERFACE,
    Address,
    load_address,
    new_token,
    save_address,
)
from emberwatch.console.listener import Listener

if TYPE_CHECKING:
    from starlette.types import ASGIApp

    from emberwatch.settings import ConsoleSettings, Settings
    from emberwatch.watch.agent import Agent

log = logging.getLogger(__name__)


class Console:
    """The web pages of a running agent. They follow its settings without a restart.

    Nothing that goes wrong here may stop the watch: `trouble` then says what did.
    """

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.address = load_address(agent.home) or Address()
        self.trouble: dict[str, str] = {}
        self._main: Listener | None = None
        self._phones: Listener | None = None
        self._applied: ConsoleSettings | None = None
        self._stopped = False
        self._changing = threading.Lock()

    def start(self) -> str:
        """Begin to listen, and return the board's URL with its token."""
        self._follow(self.agent.settings)
        self.agent.on_settings(self._follow)
        return self.address.url()

    def stop(self) -> None:
        with self._changing:
            self._stopped = True
            for listener in filter(None, (self._main, self._phones)):
                listener.stop()

    def incident_url(self, incident: str) -> str:
        return self.address.url(f"/incidents/{incident}")

    def _follow(self, settings: Settings) -> None:
        with self._changing:
            old, new = self._applied, settings.console
            if self._stopped or old == new:
                return
            if old is None or (old.host, old.port) != (new.host, new.port):
                self._open_main(new)
            self._open_phones(new)
            self._applied = new
            self._remember()

    def _open_main(self, wanted: ConsoleSettings) -> None:
        if self._main:
            self._main.stop()
        port = wanted.port or self.address.port
        listener = self._listen("console", wanted.host, port) or self._listen("console", None, port)
        self._main = listener
        if listener:
            host = EVERY_INTERFACE.get(listener.host, listener.host)
            self.address = replace(self.address, host=host, port=listener.port)

    def _open_phones(self, wanted: ConsoleSettings) -> None:
        if self._phones:
            self._phones.stop()
        self._phones = None
        if not wanted.phone_upload:
            # Switching it off takes back every QR code that was handed out.
            self.address = replace(self.address, phone_token=new_token())
            return
        self._phones = self._listen("phones", wanted.phone_host, self.address.phone_port)
        if self._phones:
            self.address = replace(self.address, phone_port=self._phones.port)

    def _listen(self, door: str, host: str | None, port: int) -> Listener | None:
        try:
            listener = Listener(host or "127.0.0.1", port, partial(self._app, door))
        except (OSError, TypeError) as error:
            self.trouble[door] = f"It cannot listen on {host}: {error}"
            log.error("The %s page cannot listen on %s: %s", door, host, error)
            return None
        if host:
            self.trouble.pop(door, None)
        listener.start()
        return listener

    def _app(self, door: str, host: str) -> ASGIApp:
        from emberwatch.console.app import console_app, phone_app

        return (phone_app if door == "phones" else console_app)(self, host)

    def _remember(self) -> None:
        try:
            save_address(self.address, self.agent.home)
        except OSError as error:
            log.error("The console's address could not be saved: %s", error)
