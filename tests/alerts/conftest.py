import pytest

from emberwatch.alerts import courier, dispatch
from emberwatch.alerts.dispatch import Dispatcher
from emberwatch.settings import Settings
from tests.journal.sightings import clock, journal  # noqa: F401
from tests.support.desktop import desktop  # noqa: F401
from tests.support.mosquitto import mosquitto  # noqa: F401
from tests.support.receiver import receiver  # noqa: F401


@pytest.fixture(autouse=True)
def no_desktop_but_ours(monkeypatch, tmp_path):
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", f"unix:path={tmp_path}/none")


@pytest.fixture
def dispatching(journal, monkeypatch):  # noqa: F811
    """Starts a dispatcher that retries and looks round sooner than the real one."""
    for name in ("IDLE_S", "FIRST_RETRY_S", "SLOWEST_RETRY_S"):
        monkeypatch.setattr(courier, name, 0.1)
    monkeypatch.setattr(dispatch, "TICK_S", 0.1)
    started = []

    def start(settings=None, **options):
        started.append(Dispatcher(journal, settings or Settings(), **options))
        started[-1].start()
        return started[-1]

    yield start
    for dispatcher in started:
        dispatcher.stop()
