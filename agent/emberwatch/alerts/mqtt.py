"""Alerts, state and availability over MQTT, with Home Assistant discovery."""

import json
import re
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import quote

from emberwatch.alerts import home_assistant
from emberwatch.alerts.broker import Broker
from emberwatch.alerts.channel import AlertRefused, Channel, DeliveryFailed, payload_of
from emberwatch.journal.journal import Journal
from emberwatch.journal.records import Alert
from emberwatch.settings import MqttSettings

ONLINE, OFFLINE = "online", "offline"


class Mqtt(Channel):
    """Without a journal it only sends: a test alert must not mark the agent as offline."""

    name = "mqtt"

    def __init__(self, settings: MqttSettings, journal: Journal | None = None) -> None:
        self._settings = settings
        self._journal = journal
        self._computer = settings.name or socket.gethostname()
        # Home Assistant allows only these letters in a discovery topic.
        self._node = re.sub(r"[^\w-]", "_", quote(self._computer.lower(), safe=" "))
        self._topic = f"{settings.topic_prefix.rstrip('/')}/{self._node}"
        self._availability = f"{self._topic}/availability"
        self._broker: Broker | None = None
        self._introduce_again = threading.Event()
        self._state: dict[str, object] | None = None

    def send(self, alert: Alert) -> None:
        """Never retained, or each new subscriber would be told of an old fire."""
        payload = json.dumps(payload_of(alert, self._computer))
        self._connected().publish(f"{self._topic}/alert", payload)

    def refresh(self) -> None:
        assert self._journal is not None
        broker = self._connected()
        if self._introduce_again.is_set():
            self._introduce_again.clear()
            self._introduce(broker)
        if (state := home_assistant.state_of(self._journal)) != self._state:
            broker.publish(f"{self._topic}/state", json.dumps(state), retain=True)
            self._state = state

    def close(self) -> None:
        broker, self._broker = self._broker, None
        if broker:
            if self._journal and not broker.lost:
                with suppress(DeliveryFailed):
                    broker.publish(self._availability, OFFLINE, retain=True)
            broker.close()

    def _connected(self) -> Broker:
        if self._broker and not self._broker.lost:
            return self._broker
        self.close()
        will = (self._availability, OFFLINE) if self._journal else None
        self._broker = Broker(self._settings, will)
        if self._journal:
            self._listen(self._broker)
        return self._broker

    def _listen(self, broker: Broker) -> None:
        again = self._introduce_again
        again.set()
        # The second is the will of an earlier connection, published only now.
        cues = {f"{self._settings.discovery_prefix}/status": ONLINE, self._availability: OFFLINE}
        for topic, cue in cues.items():
            broker.subscribe(topic, _on_payload(cue, again))

    def _introduce(self, broker: Broker) -> None:
        self._state = None
        prefix = self._settings.discovery_prefix
        for topic, entity in home_assistant.discovery(prefix, self._node, self._topic).items():
            # A broker that only gathers kiosks may well allow nothing under this prefix.
            with suppress(AlertRefused):
                broker.publish(topic, json.dumps(entity), retain=True)
        broker.publish(self._availability, ONLINE, retain=True)


def _on_payload(cue: str, event: threading.Event) -> Callable[[bytes], None]:
    return lambda payload: event.set() if payload == cue.encode() else None
