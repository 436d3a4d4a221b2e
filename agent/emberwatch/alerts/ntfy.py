"""Push messages to phones through an ntfy server; as JSON, since headers cannot hold any text."""

import socket

from msgspec.structs import replace

from emberwatch.alerts.channel import Channel, message_of
from emberwatch.alerts.posting import post_json
from emberwatch.journal.records import Alert, AlertKind
from emberwatch.journal.wording import legible
from emberwatch.settings import NtfySettings

# A priority from 1 to 5, and a tag that ntfy shows as an emoji.
_URGENT, _FAULT, _RECOVERY = (5, "fire"), (4, "warning"), (3, "white_check_mark")
# ntfy takes 4,096 bytes, and a letter may need four.
LONGEST_MESSAGE = 900


class Ntfy(Channel):
    name = "ntfy"

    def __init__(self, settings: NtfySettings) -> None:
        # JSON goes to the server's root, but the address that people copy ends in the topic.
        self._settings = replace(
            settings, url=settings.url.rstrip("/").removesuffix(f"/{settings.topic}")
        )

    def send(self, alert: Alert) -> None:
        calm = _RECOVERY if alert.kind is AlertKind.RECOVERY else _FAULT
        priority, tag = _URGENT if alert.urgent else calm
        message = {
            "topic": self._settings.topic,
            "title": legible(alert.title),
            "message": f"{message_of(alert)[:LONGEST_MESSAGE]}\nFrom {socket.gethostname()}",
            "priority": priority,
            "tags": [tag],
        }
        post_json(self._settings, message)
