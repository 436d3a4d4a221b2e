"""What the dispatcher asks of a channel, and what all channels say."""

import socket
from abc import ABC, abstractmethod

from emberwatch.errors import EmberwatchError
from emberwatch.journal.records import Alert
from emberwatch.journal.wording import legible, spoken_time

TIMEOUT_S = 10
PAYLOAD_VERSION = 1


class DeliveryFailed(EmberwatchError):
    """The channel is down. The message is shown to users, so it never quotes an address."""


class AlertRefused(DeliveryFailed):
    """The receiver is there but will not take this alert, though it may take the next."""


class Channel(ABC):
    """One way to reach people. Only its own thread calls it, so it may block."""

    name: str

    @abstractmethod
    def send(self, alert: Alert) -> None:
        """Return only once the receiver has the alert; else raise DeliveryFailed."""

    def refresh(self) -> None:  # noqa: B027
        """Called at the start and every few seconds, to show the state of things."""

    def close(self) -> None:  # noqa: B027
        """Let go of connections and threads."""


def message_of(alert: Alert) -> str:
    """The lines under the title. The time is the alert's own, however late it is delivered."""
    place = alert.place and f"{alert.place.latitude:.5f}, {alert.place.longitude:.5f}"
    source = None if alert.source in alert.title else alert.source
    lines = (alert.detail, source, spoken_time(alert.time), place)
    return "\n".join(legible(line) for line in lines if line)


def payload_of(alert: Alert, computer: str | None = None) -> dict[str, object]:
    """For other programs, whose JSON parsers may reject a name that is not valid Unicode."""
    fields = {k: legible(v) if isinstance(v, str) else v for k, v in alert.as_json().items()}
    return {"version": PAYLOAD_VERSION, "computer": computer or socket.gethostname(), **fields}
