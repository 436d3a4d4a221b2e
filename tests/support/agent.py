"""The real `emberwatch watch --json`, in a process of its own, with its events collected."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest

from emberwatch.launcher import background

# No test may put a notification on the screen of whoever runs it.
NO_DESKTOP = {"DBUS_SESSION_BUS_ADDRESS": "unix:path=/nonexistent", "DISPLAY": ""}
# Run before the command, this makes a local folder as silent as a network share.
NO_EVENTS = "import emberwatch.sources.folders.hints as h; h.Hints._listen = lambda self: None"


class Events:
    """An agent's events so far, and waiting for more."""

    def __init__(self):
        self.events = []
        # When each event came, on the monotonic clock.
        self.times = []
        self._arrived = threading.Condition()

    def add(self, event):
        with self._arrived:
            self.times.append(time.monotonic())
            self.events.append(event)
            self._arrived.notify_all()

    def find(self, event, after=0, **fields):
        """The events of one kind with these fields, from the index `after` on."""
        wanted = {"event": event} | {
            name: str(value) if isinstance(value, Path) else value for name, value in fields.items()
        }
        return [each for each in self.events[after:] if wanted.items() <= each.items()]

    def wait_for(self, event, timeout=90, after=0, **fields):
        """The first such event, such as `wait_for("picture", path=photo, verdict="fire")`."""
        found = self.wait_until(lambda: self.find(event, after, **fields), timeout, (event, fields))
        return found[0]

    def wait_until(self, condition, timeout=90, what="such thing"):
        deadline = time.monotonic() + timeout
        while True:
            seen, ended = len(self.events), self.ended
            if result := condition():
                return result
            assert not ended, f"the agent has ended: {self.stderr}"
            assert time.monotonic() < deadline, f"no {what} in {self.events[-20:]} {self.stderr}"
            with self._arrived:
                self._arrived.wait_for(lambda seen=seen: len(self.events) > seen, 0.1)

    ended = False
    stderr = ""


class RunningAgent(Events):
    """`prelude` is Python to run in the agent's process first, and `wrapper` a command prefix."""

    def __init__(self, *sources, home=None, environment=None, prelude="", wrapper=(), cwd=None):
        super().__init__()
        self.home = Path(home or os.environ["EMBERWATCH_HOME"])
        self._errors = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        program = f"{prelude}\nfrom emberwatch.cli import main; main()"
        self.process = subprocess.Popen(
            [*wrapper, sys.executable, "-c", program, "watch", "--json", *map(str, sources)],
            stdout=subprocess.PIPE,
            stderr=self._errors,
            cwd=cwd,
            env={**os.environ, **(environment or NO_DESKTOP), "EMBERWATCH_HOME": str(self.home)},
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def console(self):
        """The console's URL, with its token."""
        return self.wait_for("ready")["console"]

    @property
    def ended(self):
        return not self._reader.is_alive()

    @property
    def stderr(self):
        self._errors.seek(0)
        return self._errors.read().decode(errors="replace")

    def family(self):
        """The agent's process and its children."""
        agent = psutil.Process(self.process.pid)
        return [agent, *agent.children(recursive=True)]

    def megabytes(self):
        return self._total(lambda process: process.memory_info().rss) / 1e6

    def cpu_seconds(self):
        return self._total(lambda process: sum(process.cpu_times()[:2]))

    def _total(self, measure):
        total = 0
        for process in self.family():
            with suppress(psutil.NoSuchProcess):
                total += measure(process)
        return total

    def stop(self):
        """Ask it to end, and return its exit code."""
        if os.name == "nt":
            # There, terminating is killing.
            background.stop(self.home)
        else:
            self.process.terminate()
        return self._finish()

    def kill(self):
        self.process.kill()
        return self._finish()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(subprocess.TimeoutExpired):
            self.stop()
        self.kill()
        self._errors.close()

    def _finish(self):
        code = self.process.wait(60)
        self._reader.join(10)
        return code

    def _read(self):
        with self.process.stdout as lines:
            for line in lines:
                # A kill may cut the last line short.
                if line.endswith(b"\n"):
                    self.add(json.loads(line))


@pytest.fixture
def start_agent():
    """Starts agents, each `ready` when it is returned, and ends them after the test."""
    with ExitStack() as stack:

        def start(*sources, **options):
            agent = stack.enter_context(RunningAgent(*sources, **options))
            agent.wait_for("ready")
            return agent

        yield start
