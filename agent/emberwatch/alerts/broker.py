"""One connection to an MQTT broker. It does not reconnect: its owner makes a new one."""

import threading
from collections.abc import Callable
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from emberwatch.alerts.channel import TIMEOUT_S, AlertRefused, DeliveryFailed
from emberwatch.settings import MqttSettings

# The broker publishes the will after one and a half times this long without a word.
KEEPALIVE_S = 20
_CONNECT = 0


class Broker:
    """Speaks MQTT 5, because in 3.1.1 a broker acknowledges even what it throws away."""

    def __init__(self, settings: MqttSettings, will: tuple[str, str] | None = None) -> None:
        self.lost = False
        self._answers: dict[int, ReasonCode] = {}
        self._answered = threading.Condition()
        self._client = self._new_client(settings)
        if will:
            self._client.will_set(*will, qos=1, retain=True)
        self._connect(settings.host, settings.port or (8883 if settings.tls else 1883))

    def publish(self, topic: str, payload: str, retain: bool = False) -> None:
        """Returns once the broker has taken it."""
        answer = self._await(self._client.publish(topic, payload, qos=1, retain=retain).mid)
        if answer.is_failure:
            raise AlertRefused(f"the broker refused a message: {answer}")

    def subscribe(self, topic: str, listener: Callable[[bytes], None]) -> None:
        def on_message(_client: Client, _data: Any, message: MQTTMessage) -> None:
            listener(bytes(message.payload))

        self._client.message_callback_add(topic, on_message)
        self._client.subscribe(topic)

    def close(self) -> None:
        self.lost = True
        self._client.disconnect()
        self._client.loop_stop()
        # Its callbacks refer back to this object, and its last sockets close only with it.
        self._client.on_connect = self._client.on_publish = self._client.on_disconnect = None

    def _new_client(self, settings: MqttSettings) -> Client:
        client = Client(CallbackAPIVersion.VERSION2, protocol=MQTTv5, reconnect_on_failure=False)
        client.on_connect = lambda _c, _d, _flags, reason, _p: self._hear(_CONNECT, reason)
        client.on_publish = lambda _c, _d, message, reason, _p: self._hear(message, reason)
        client.on_disconnect = lambda *_: self._lose()
        if settings.user:
            client.username_pw_set(settings.user, settings.secret())
        if settings.tls:
            client.tls_set()
        return client

    def _connect(self, host: str, port: int) -> None:
        try:
            self._client.connect(host, port, KEEPALIVE_S)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise DeliveryFailed(f"the broker cannot be reached: {cause}") from None
        self._client.loop_start()
        if (answer := self._await(_CONNECT)).is_failure:
            self.close()
            raise DeliveryFailed(f"the broker refused the connection: {answer}")

    def _await(self, message: int) -> ReasonCode:
        with self._answered:
            self._answered.wait_for(lambda: message in self._answers or self.lost, TIMEOUT_S)
            answer = self._answers.pop(message, None)
        if answer is None:
            self.close()
            raise DeliveryFailed("the broker does not answer")
        return answer

    def _hear(self, message: int, answer: ReasonCode) -> None:
        with self._answered:
            self._answers[message] = answer
            self._answered.notify_all()

    def _lose(self) -> None:
        with self._answered:
            self.lost = True
            self._answered.notify_all()
