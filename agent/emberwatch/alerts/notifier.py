"""desktop-notifier behind plain blocking calls that raise when a notification is not shown."""

import asyncio
import html
import logging
import sys
import threading
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

if sys.platform == "win32":
    # Its DLL fails to load after WinRT's.
    import onnxruntime  # noqa: F401

import desktop_notifier as native
from desktop_notifier.backends.base import DesktopNotifierBackend
from desktop_notifier.backends.dummy import DummyNotificationCenter
from desktop_notifier.main import get_backend_class

from emberwatch.alerts import macos, sound
from emberwatch.alerts.channel import TIMEOUT_S, DeliveryFailed

# It logs each failure with a traceback; we report them as errors instead.
logging.getLogger("desktop_notifier").setLevel(logging.CRITICAL)

NO_SERVICE = "no notification service answers: run Emberwatch inside a desktop session"
NOT_ALLOWED = "notifications are switched off for Emberwatch in the system's settings"
UNTIL_CLOSED, AS_USUAL = 0, -1


@dataclass(frozen=True)
class Notice:
    """One notification. A `lasting` one sounds, and stays on screen until it is closed."""

    id: str
    title: str
    message: str
    urgent: bool
    lasting: bool
    picture: Path | None = None
    on_click: Callable[[], object] | None = None
    buttons: dict[str, Callable[[], object]] = field(default_factory=dict)


class Notifier:
    """Runs an event loop on a thread of its own, which is where clicks are called back."""

    def __init__(self) -> None:
        self._backend: DesktopNotifierBackend | None = None
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="notify", daemon=True)
        self._thread.start()

    def connect(self) -> None:
        """Raises DeliveryFailed if there is nowhere to show a notification."""
        self._run(self._connect())

    def show(self, notice: Notice) -> None:
        if sys.platform == "darwin" and get_backend_class() is DummyNotificationCenter:
            macos.notify_by_script(notice.title, notice.message)
        else:
            self._run(self._show(notice))

    def withdraw(self, notice_id: str) -> None:
        with suppress(DeliveryFailed):
            self._run(self._withdraw(notice_id))

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._disconnect)
        with suppress(DeliveryFailed):
            self._run(asyncio.sleep(0.01))
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _run(self, work: Coroutine[Any, Any, object]) -> None:
        future = asyncio.run_coroutine_threadsafe(asyncio.wait_for(work, TIMEOUT_S), self._loop)
        try:
            future.result(TIMEOUT_S + 1)
        except Exception as error:
            self._loop.call_soon_threadsafe(self._disconnect)
            cause = str(error) if isinstance(error, DeliveryFailed) else NO_SERVICE
            raise DeliveryFailed(cause) from error

    async def _connect(self) -> DesktopNotifierBackend:
        self._backend = self._backend or get_backend_class()("Emberwatch")
        if isinstance(self._backend, DummyNotificationCenter):
            raise DeliveryFailed("this system has no notifications that Emberwatch can use")
        if not await self._backend.request_authorisation():
            raise DeliveryFailed(NOT_ALLOWED)
        await self._backend.get_capabilities()
        return self._backend

    def _disconnect(self) -> None:
        """The D-Bus backend neither reconnects nor closes its socket."""
        if bus := getattr(self._backend, "bus", None):
            bus.disconnect()
        self._backend = None

    async def _show(self, notice: Notice) -> None:
        backend, shown = await self._connect(), asyncio.Event()
        message = await _as_plain_text(backend, notice.message)
        # This returns normally even when it fails.
        await backend.send(_native(notice, message, shown.set))
        if not shown.is_set():
            raise DeliveryFailed(NO_SERVICE)
        if notice.lasting and native.Capability.SOUND not in await backend.get_capabilities():
            sound.start_playing(notice.urgent)

    async def _withdraw(self, notice_id: str) -> None:
        if self._backend and notice_id in await self._backend.get_current_notifications():
            # The user may have just closed it.
            with suppress(KeyError):
                await self._backend.clear(notice_id)


async def _as_plain_text(backend: DesktopNotifierBackend, text: str) -> str:
    """Most Linux daemons read markup in the body, where a file's name could become a link."""
    service = getattr(backend, "interface", None)
    reads_markup = service and "body-markup" in await service.call_get_capabilities()
    return html.escape(text, quote=False) if reads_markup else text


def _native(notice: Notice, message: str, on_shown: Callable[[], None]) -> native.Notification:
    return native.Notification(
        notice.title,
        message,
        # Only for fire: desktops queue a critical notification behind those already showing.
        urgency=native.Urgency.Critical if notice.urgent else native.Urgency.Normal,
        buttons=tuple(native.Button(title, act, title) for title, act in notice.buttons.items()),
        on_dispatched=on_shown,
        on_clicked=notice.on_click,
        attachment=native.Attachment(notice.picture) if notice.picture else None,
        sound=_sound(notice),
        timeout=UNTIL_CLOSED if notice.lasting else AS_USUAL,
        identifier=notice.id,
    )


def _sound(notice: Notice) -> native.Sound | None:
    if notice.urgent and sys.platform == "linux":
        # From the freedesktop sound theme; the library's default is not in it.
        return native.Sound(name="alarm-clock-elapsed")
    return native.DEFAULT_SOUND if notice.lasting else None
