"""What the agent tells whoever started it: the events of `emberwatch watch`."""

import json
import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from queue import SimpleQueue
from typing import Any

log = logging.getLogger(__name__)

Event = Mapping[str, Any]
EventHandler = Callable[[Event], None]

# A handler that takes longer than this has a reader that is not reading.
PATIENCE_SECONDS = 1.0
MOST_UNREAD = 20_000


def event(kind: str, source: str | None, /, **fields: object) -> Event:
    now = datetime.now(UTC).astimezone().isoformat(timespec="milliseconds")
    return {"event": kind, "source": source, "time": now, **fields}


class Announcer:
    """Hands events to the handler in order, on a thread of its own.

    A full pipe or a paused terminal blocks that thread, and must not blind the agent.
    """

    def __init__(self, handler: EventHandler | None) -> None:
        self._handler = handler
        self._unread: SimpleQueue[tuple[Event, threading.Event] | None] = SimpleQueue()
        self._blocked = True

    def open(self, first: Event) -> None:
        """Events announced before this one follow it."""
        self._blocked = False
        threading.Thread(target=self._run, args=[first], name="events", daemon=True).start()

    def announce(self, event: Event) -> None:
        """Return once the handler has had the event, or has turned out to be blocked."""
        if self._unread.qsize() < MOST_UNREAD:
            handled = self._post(event)
            if not self._blocked and not handled.wait(PATIENCE_SECONDS):
                self._blocked = True

    def announce_surely(self, event: Event) -> None:
        """Return once the handler has had the event, however long that takes."""
        self._post(event).wait()

    def stop(self) -> None:
        self._unread.put(None)

    def _post(self, event: Event) -> threading.Event:
        handled = threading.Event()
        self._unread.put((event, handled))
        return handled

    def _run(self, first: Event) -> None:
        self._handle(first)
        for event, handled in iter(self._unread.get, None):
            self._handle(event)
            self._blocked = self._blocked and not self._unread.empty()
            handled.set()

    def _handle(self, event: Event) -> None:
        try:
            if self._handler:
                self._handler(event)
        except Exception:
            log.exception("an event could not be handled")


class Promise:
    """The event of the picture being recorded, on disk until it has been announced.

    Without it, a kill between the two would leave a judged picture with no event for ever.
    """

    def __init__(self, home: Path) -> None:
        self._path = home / "next-event.json"

    def broken(self) -> Event | None:
        """The event that the last run did not get to announce."""
        with suppress(OSError, ValueError):
            return dict(json.loads(self._path.read_bytes()))
        return None

    @contextmanager
    def of(self, event: Event) -> Iterator[None]:
        with suppress(OSError):
            self._path.write_text(json.dumps(event), encoding="ascii")
        try:
            yield
        finally:
            with suppress(OSError):
                self._path.unlink()
