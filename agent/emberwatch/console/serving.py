"""uvicorn, made to sleep between requests."""

import asyncio
import socket

import uvicorn
from starlette.types import ASGIApp


class SleepingServer(uvicorn.Server):
    """uvicorn's own main loop wakes ten times a second, which a laptop's battery pays for."""

    def __init__(self, config: uvicorn.Config, stop_signal: socket.socket) -> None:
        super().__init__(config)
        self._stop_signal = stop_signal

    async def main_loop(self) -> None:
        self._stop_signal.setblocking(False)
        await asyncio.get_running_loop().sock_recv(self._stop_signal, 1)


def serve(app: ASGIApp, listening: socket.socket, stop_signal: socket.socket) -> None:
    """Answer on `listening` until the other end of `stop_signal` is closed."""
    config = uvicorn.Config(
        app,
        loop="asyncio",
        http="h11",
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,  # Every address holds the token.
        proxy_headers=False,
        server_header=False,
        limit_concurrency=200,
        timeout_graceful_shutdown=2,
    )
    SleepingServer(config, stop_signal).run([listening])
