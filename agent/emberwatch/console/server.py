"""The console as the agent starts and stops it."""

from __future__ import annotations

import logging
import threading
from typing import TYPE_CHECKING

from msgspec.structs import replace

from emberwatch.console.address import (
    EVERY_INTERFACE,
    LOOPBACK,
    Address,
    load_address,
    new_token,
    save_address,
)
from emberwatch.console.app import console_app, phone_app
from emberwatch.console.errands import Runner
from emberwatch.console.listener import CannotListen, Listener
from emberwatch.console.visit import compile_board
from emberwatch.pictures.worker import Caps

if TYPE_CHECKING:
    from starlette.types import ASGIApp

    from emberwatch.settings import ConsoleSettings, Settings
    from emberwatch.watch.agent import Agent

log = logging.getLogger(__name__)


class Console:
    """The web pages of a running agent. They follow its settings without a restart."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.address = load_address(agent.home) or Address()
        self.phone_trouble: str | None = None
        # A search's time and memory grow with the journal. A leaf is a stranger's file to decode.
        self.searches, self.leaves = Runner(Caps(seconds=600, megabytes=None)), Runner(Caps())
        self._main: Listener | None = None
        self._phones: Listener | None = None
        self._applied: ConsoleSettings | None = None
        self._stopped = False
        self._changing = threading.Lock()

    def start(self) -> str:
        """Begin to listen, and return the board's URL with its token."""
        compile_board()
        self._follow(self.agent.settings)
        self.agent.on_settings(self._follow)
        return self.address.url()

    def stop(self) -> None:
        with self._changing:
            self._stopped = True
            self.searches.close()
            self.leaves.close()
            for listener in filter(None, (self._main, self._phones)):
                listener.stop()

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
        try:
            self._main = Listener(wanted.host, port, self._main_app)
        except CannotListen as error:
            log.error("%s The console stays on this computer.", error)
            self._main = Listener(LOOPBACK, port, self._main_app)
        host = EVERY_INTERFACE.get(self._main.host, self._main.host)
        self.address = replace(self.address, host=host, port=self._main.port)

    def _open_phones(self, wanted: ConsoleSettings) -> None:
        if self._phones:
            self._phones.stop()
        self._phones = self.phone_trouble = None
        if not wanted.phone_upload:
            # Switching it off takes back every QR code that was handed out.
            self.address = replace(self.address, phone_token=new_token())
            return
        try:
            self._phones = Listener(wanted.phone_host, self.address.phone_port, self._phone_app)
            self.address = replace(self.address, phone_port=self._phones.port)
        except CannotListen as error:
            log.error("%s Phones cannot send photos.", error)
            self.phone_trouble = str(error)

    def _main_app(self, host: str) -> ASGIApp:
        return console_app(self, host)

    def _phone_app(self, host: str) -> ASGIApp:
        return phone_app(self, host)

    def _remember(self) -> None:
        try:
            save_address(self.address, self.agent.home)
        except OSError as error:
            log.error("The console's address could not be saved: %s", error)
