"""One channel's thread: it drains that channel's outbox, and never gives up."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress

from emberwatch.alerts.channel import AlertRefused, Channel
from emberwatch.errors import EmberwatchError
from emberwatch.journal.outbox import Outbox

# How soon another process's changes are noticed. This process's wake the thread at once.
IDLE_S = 2
FIRST_RETRY_S, SLOWEST_RETRY_S = 1, 30

OnTrouble = Callable[[str, str | None], None]

log = logging.getLogger(__name__)


class Courier(threading.Thread):
    """`after` is the courier that this one replaces, which must have finished first."""

    def __init__(
        self,
        name: str,
        open_channel: Callable[[], Channel],
        outbox: Outbox,
        on_trouble: OnTrouble | None,
        after: threading.Thread | None = None,
    ) -> None:
        super().__init__(name=name, daemon=True)
        self._open_channel = open_channel
        self._outbox = outbox
        self._on_trouble = on_trouble
        self._after = after
        self._channel: Channel | None = None
        self._woken = threading.Event()
        self._stopping = False
        self._error: str | None = None

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        """Returns at once; the thread makes a last round unless its channel is failing."""
        self._stopping = True
        self.wake()

    def run(self) -> None:
        if self._after:
            self._after.join()
            self._after = None
        with suppress(EmberwatchError):
            self._outbox.set_error(self.name, None)
        try:
            self._work()
        finally:
            if self._channel:
                self._channel.close()

    def _work(self) -> None:
        retry_s = FIRST_RETRY_S
        while not self._stopping:
            self._woken.clear()
            self._report(self._round())
            self._woken.wait(retry_s if self._error else IDLE_S)
            retry_s = min(2 * retry_s, SLOWEST_RETRY_S) if self._error else FIRST_RETRY_S
        if not self._error:
            self._round()

    def _round(self) -> str | None:
        """Deliver all that waits. Returns what went wrong, if anything did."""
        try:
            self._channel = self._channel or self._open_channel()
            self._drain(self._channel)
            self._channel.refresh()
        except EmberwatchError as error:
            return str(error)
        except Exception as error:
            if not self._error:
                log.exception("the %s channel failed", self.name)
            return f"an internal error ({type(error).__name__}); see the log"
        return None

    def _drain(self, channel: Channel) -> None:
        while alert := self._outbox.next_for(self.name):
            try:
                channel.send(alert)
            except AlertRefused:
                self._outbox.refused(self.name, alert)
                raise
            self._outbox.delivered(self.name, alert)
            self._report(None)

    def _report(self, error: str | None) -> None:
        if error == self._error:
            return
        self._error = error
        try:
            self._outbox.set_error(self.name, error)
            if self._on_trouble:
                self._on_trouble(self.name, error)
        except Exception:
            log.exception("the state of the %s channel could not be reported", self.name)
