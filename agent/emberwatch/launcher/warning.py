"""Telling the user what no agent is there to tell."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from emberwatch.errors import EmberwatchError

if TYPE_CHECKING:
    from emberwatch.alerts.notifier import Notifier

log = logging.getLogger(__name__)


class DesktopWarning:
    """One notification that stays until it is withdrawn. Its failure is never the caller's."""

    def __init__(self) -> None:
        self._notifier: Notifier | None = None
        self._shown: str | None = None

    def show(self, title: str, message: str) -> None:
        """Repeating a message that is already up does nothing."""
        if message == self._shown:
            return
        self.withdraw()
        try:
            from emberwatch.alerts.notifier import Notice, Notifier

            self._notifier = Notifier()
            self._notifier.show(Notice(__name__, title, message, urgent=False, lasting=True))
            self._shown = message
        # A damaged install may be the very thing to warn of.
        except Exception as error:
            log.warning("could not show a notification: %s", error)

    def withdraw(self) -> None:
        notifier, self._notifier, self._shown = self._notifier, None, None
        if notifier:
            with suppress(Exception):
                notifier.withdraw(__name__)
            notifier.close()


@contextmanager
def errors_on_desktop() -> Iterator[None]:
    """The error is still raised."""
    try:
        yield
    except EmberwatchError as error:
        DesktopWarning().show("Emberwatch could not open", str(error))
        raise
