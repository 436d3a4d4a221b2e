import pytest

from tests.support.agent import NO_DESKTOP, start_agent  # noqa: F401
from tests.support.desktop import desktop  # noqa: F401
from tests.support.login import own_login  # noqa: F401


@pytest.fixture(autouse=True)
def no_desktop(own_login, monkeypatch):  # noqa: F811
    for name, value in NO_DESKTOP.items():
        monkeypatch.setenv(name, value)
