"""A listening socket, and the thread that answers on it."""

import logging
import random
import socket
import threading
from collections.abc import Callable
from contextlib import suppress

from starlette.types import ASGIApp

from emberwatch.console.serving import serve
from emberwatch.errors import EmberwatchError

log = logging.getLogger(__name__)

# Below the ranges that systems lend to outgoing connections, so it is still free after a reboot.
SPARE_PORTS = range(20_000, 32_000)


class CannotListen(EmberwatchError):
    """No port at all can be had on that host."""


def bind(host: str, port: int) -> socket.socket:
    """Listen on `port` if it is free, else on a spare one: a taken port must not stop the watch."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for candidate in filter(None, [port, *random.sample(SPARE_PORTS, 10)]):
        with suppress(OSError, TypeError):
            return socket.create_server((host, candidate), family=family)
    raise CannotListen(f"This computer has no address {host} to listen on.")


class Listener:
    """Serves `build(host)` until it is stopped."""

    def __init__(self, host: str, port: int, build: Callable[[str], ASGIApp]) -> None:
        self._socket = bind(host, port)
        # asyncio sets this only on sockets of its own making. Without it each answer waits 40 ms.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.host = host
        self.port: int = self._socket.getsockname()[1]
        if port and self.port != port:
            log.warning("Port %d is taken, so the console uses port %d", port, self.port)
        self._build = build
        self._stop_signal, self._stop_switch = socket.socketpair()
        self._thread = threading.Thread(target=self._run, name="console", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stop_switch.close()
        self._thread.join(timeout=5)

    def _run(self) -> None:
        with self._socket, self._stop_signal:
            serve(self._build(self.host), self._socket, self._stop_signal)
