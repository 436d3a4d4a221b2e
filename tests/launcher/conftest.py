import pytest

from emberwatch.launcher import background
from tests.support.agent import NO_DESKTOP, start_agent  # noqa: F401
from tests.support.desktop import desktop  # noqa: F401


@pytest.fixture(autouse=True)
def leaves_nothing_running(home, monkeypatch):
    for name, value in NO_DESKTOP.items():
        monkeypatch.setenv(name, value)
    yield
    background.stop(home)
