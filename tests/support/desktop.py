"""A real desktop: dunst on its own X server and session bus, and a record of what it is sent.

Import the `desktop` fixture. It sets the environment, so child processes notify it too.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import webbrowser
from contextlib import ExitStack, suppress
from dataclasses import dataclass

import pytest

from tests.support.cameras import program

# No service folder, so that a dunst that a test has killed stays dead.
BUS = """<busconfig><type>session</type><listen>unix:dir={sockets}</listen>
<policy context="default"><allow send_destination="*" eavesdrop="true"/>
<allow eavesdrop="true"/><allow own="*"/></policy></busconfig>"""
DUNSTRC = """[global]
    width = 520
    offset = 0x0
    font = Sans 11
    markup = full
    max_icon_size = 200
    dmenu = {folder}/choose
    mouse_left_click = do_action, close_current
[urgency_critical]
    background = "#900000"
    foreground = "#ffffff"
"""
# The menu, the browser and the loudspeaker, which note what they are given.
SCRIPTS = {
    "choose": 'grep -F -m1 "$(cat {folder}/button)"',
    "browser": 'echo "$1" >> {folder}/opened',
    "paplay": "cat > {folder}/playing && mv {folder}/playing {folder}/played.wav",
}


def eventually(condition, seconds=30):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {condition}"
        time.sleep(0.02)
    return value


@dataclass(frozen=True)
class Shown:
    """A notification that dunst accepted, and `time.monotonic()` when it did."""

    title: str
    body: str
    buttons: list
    hints: dict
    timeout: int
    time: float


class RealDesktop:
    def __init__(self, folder):
        self.folder = folder
        self.shown = []
        self.environment = {
            "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}",
            "BROWSER": str(folder / "browser"),
            "WAYLAND_DISPLAY": "",
        }
        self._dunst = None
        self._cleanup = ExitStack()

    def __enter__(self):
        for name in ("Xvfb", "dbus-run-session", "dunst", "dunstctl"):
            program(name)
        with ExitStack() as self._cleanup:
            self._write_files()
            self._start_display_and_bus()
            self._start_listening()
            self._cleanup.callback(self.kill_daemon)
            self.start_daemon()
            self._cleanup = self._cleanup.pop_all()
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def start_daemon(self):
        command = ["dunst", "-config", self.folder / "dunstrc"]
        self._dunst = subprocess.Popen(command, env=self._env(), stderr=subprocess.DEVNULL)
        eventually(lambda: self._run("dunstctl", "is-paused", check=False).returncode == 0)

    def kill_daemon(self):
        if self._dunst:
            self._dunst.kill()
            self._dunst.wait()

    def wait_for(self, words="", seconds=30):
        """The first notification whose title holds `words`."""
        return eventually(lambda: next((n for n in self.shown if words in n.title), None), seconds)

    def on_screen(self):
        return int(self._run("dunstctl", "count", "displayed").stdout)

    def click(self):
        """Click the topmost notification with the mouse."""
        eventually(self.on_screen)
        self._run(program("xdotool"), "mousemove", "700", "30", "click", "1")

    def press(self, button):
        """Choose a button from dunst's menu."""
        (self.folder / "button").write_text(button)
        eventually(self.on_screen)
        self._run("dunstctl", "context")

    def opened(self):
        """The addresses given to the web browser."""
        record = self.folder / "opened"
        return record.read_text().split() if record.exists() else []

    def played(self):
        """The last sound, as the bytes of a WAV file."""
        record = self.folder / "played.wav"
        return record.read_bytes() if record.exists() else None

    def screenshot(self):
        from PIL import ImageGrab

        return ImageGrab.grab(xdisplay=self.environment["DISPLAY"])

    def _env(self):
        return {**os.environ, **self.environment}

    def _run(self, *command, check=True):
        return subprocess.run(command, env=self._env(), capture_output=True, check=check)

    def _write_files(self):
        # A socket's path must be short.
        sockets = tempfile.mkdtemp()
        self._cleanup.callback(shutil.rmtree, sockets)
        (self.folder / "bus.conf").write_text(BUS.format(sockets=sockets))
        (self.folder / "dunstrc").write_text(DUNSTRC.format(folder=self.folder))
        for name, script in SCRIPTS.items():
            (self.folder / name).write_text(f"#!/bin/sh\n{script.format(folder=self.folder)}\n")
            (self.folder / name).chmod(0o755)

    def _start_display_and_bus(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        pipes["stderr"] = subprocess.DEVNULL
        screen = ["Xvfb", "-displayfd", "1", "-screen", "0", "900x700x24", "-noreset"]
        display = subprocess.Popen(screen, **pipes)
        self._cleanup.enter_context(display)
        self._cleanup.callback(display.terminate)
        self.environment["DISPLAY"] = f":{display.stdout.readline().strip()}"
        # The session lasts until its standard input is closed.
        session = ["dbus-run-session", f"--config-file={self.folder / 'bus.conf'}", "--"]
        session += ["sh", "-c", "echo $DBUS_SESSION_BUS_ADDRESS; cat"]
        bus = self._cleanup.enter_context(subprocess.Popen(session, **pipes))
        self.environment["DBUS_SESSION_BUS_ADDRESS"] = bus.stdout.readline().strip()

    def _start_listening(self):
        from jeepney.bus_messages import Monitoring
        from jeepney.io.blocking import open_dbus_connection

        connection = open_dbus_connection(self.environment["DBUS_SESSION_BUS_ADDRESS"])
        connection.send_and_get_reply(Monitoring().BecomeMonitor([]))
        threading.Thread(target=self._listen, args=(connection,), daemon=True).start()

    def _listen(self, connection):
        from jeepney import HeaderFields, MessageType

        calls = {}
        with suppress(OSError), connection:
            while message := connection.receive():
                fields = message.header.fields
                asker = fields.get(HeaderFields.destination), fields.get(HeaderFields.reply_serial)
                if fields.get(HeaderFields.member) == "Notify":
                    calls[fields[HeaderFields.sender], message.header.serial] = message.body
                elif message.header.message_type is MessageType.method_return and asker in calls:
                    title, body, actions, hints, timeout = calls.pop(asker)[3:]
                    hints = {name: value for name, (_, value) in hints.items()}
                    buttons = [label for label in actions[1::2] if label]
                    self.shown.append(Shown(title, body, buttons, hints, timeout, time.monotonic()))


@pytest.fixture
def desktop(tmp_path_factory, monkeypatch):
    if sys.platform != "linux":
        pytest.skip("needs a Linux notification daemon")
    with RealDesktop(tmp_path_factory.mktemp("desktop")) as running:
        for name, value in running.environment.items():
            monkeypatch.setenv(name, value)
        # Or it would keep the browser of an earlier test.
        monkeypatch.setattr(webbrowser, "_tryorder", None)
        yield running
