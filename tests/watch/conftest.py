import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from emberwatch.sources.folders import failure, folder, hints, intake, surveyor
from emberwatch.watch.agent import Agent
from tests.support.agent import NO_DESKTOP, Events, start_agent  # noqa: F401
from tests.support.desktop import desktop  # noqa: F401
from tests.watch.photos import put


class Watching(Events):
    """An agent in the test's own process."""

    def __init__(self, *sources):
        super().__init__()
        self.agent = Agent(sources, on_event=self.add).start()

    def settle(self, inbox):
        """Return once all that was in a folder before this call has had its first look."""
        for pause in (0, intake.SETTLE_SECONDS):
            time.sleep(pause)
            self.wait_until(lambda: not any(s.waiting for s in self.agent.snapshot().sources))
            marker = put(inbox / f"marker-{len(self.events)}.jpg", "plain", 99)
            self.wait_for("picture", path=marker)

    def verdicts(self):
        """Of each picture event, markers left out: the file's name, and the verdict."""
        pairs = [(Path(each["path"]).name, each["verdict"]) for each in self.find("picture")]
        return [pair for pair in pairs if not pair[0].startswith("marker-")]

    def states(self, source):
        return [each["state"] for each in self.find("health", source=source)]


@pytest.fixture
def watch(monkeypatch):
    """Starts agents that survey often and run out of patience soon, and stops them."""
    for name, value in NO_DESKTOP.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(surveyor, "SHORTEST_REST", 0.05)
    monkeypatch.setattr(surveyor, "LONGEST_REST", 0.05)
    monkeypatch.setattr(folder, "GRACE_SECONDS", 0)
    monkeypatch.setattr(failure, "BROKEN_SECONDS", 0.2)
    with ExitStack() as stack:

        def start(*sources):
            watching = Watching(*sources)
            stack.callback(watching.agent.stop)
            return watching

        yield start


@pytest.fixture
def inbox(tmp_path):
    (tmp_path / "inbox").mkdir()
    return tmp_path / "inbox"


@pytest.fixture(params=["events", "silent"])
def either_way(request, monkeypatch):
    """With file system events, and without any, as on a network share."""
    if request.param == "silent":
        monkeypatch.setattr(hints.Hints, "_listen", lambda self: None)
