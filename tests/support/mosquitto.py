"""A real MQTT broker on loopback, which a test can kill and restart. Import `mosquitto`."""

import getpass
import json
import os
import shutil
import socket
import subprocess
import threading

import pytest
from paho.mqtt.client import CallbackAPIVersion, Client

from tests.support.cameras import free_port
from tests.support.desktop import eventually


class Mosquitto:
    """`messages` holds (topic, text) for all that was published while it ran."""

    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.messages = []
        self._process = self._listener = None

    def start(self, *options, login=None):
        path = f"{os.environ['PATH']}{os.pathsep}/usr/sbin"
        program = shutil.which("mosquitto", path=path) or pytest.skip("needs mosquitto")
        lines = [f"listener {self.port} 127.0.0.1", f"user {getpass.getuser()}", *options]
        lines += [] if login else ["allow_anonymous true"]
        (self.folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
        command = [program, "-c", self.folder / "mosquitto.conf"]
        self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        eventually(self._is_listening)
        self._listener = self.subscriber(self.messages, login)

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()
            self._listener.loop_stop()

    def subscriber(self, messages, login=None):
        subscribed = threading.Event()
        client = Client(CallbackAPIVersion.VERSION2, reconnect_on_failure=False)
        client.on_message = lambda _c, _d, m: messages.append((m.topic, m.payload.decode()))
        client.on_subscribe = lambda *_: subscribed.set()
        if login:
            client.username_pw_set(*login)
        client.connect("127.0.0.1", self.port)
        client.subscribe("#", qos=1)
        client.loop_start()
        assert subscribed.wait(30)
        return client

    def publish(self, topic, text, retain=False):
        self._listener.publish(topic, text, qos=1, retain=retain).wait_for_publish(30)

    def texts(self, ending):
        return [text for topic, text in self.messages if topic.endswith(ending)]

    def records(self, ending):
        return [json.loads(text) for text in self.texts(ending)]

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@pytest.fixture
def mosquitto(tmp_path_factory):
    """Not started yet."""
    broker = Mosquitto(tmp_path_factory.mktemp("mosquitto"))
    yield broker
    broker.kill()
