"""A login of the test's own, so that no test changes what starts when its runner logs in."""

import sys

import pytest


@pytest.fixture
def own_login(tmp_path_factory, monkeypatch):
    """The folder that login entries go to. The Windows registry is put back afterwards."""
    folder = tmp_path_factory.mktemp("login")
    for name in ("HOME", "USERPROFILE", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("WAYLAND_DISPLAY", "none")
    if sys.platform != "win32":
        yield folder
        return
    from emberwatch.autostart.windows import RunValue

    entry = RunValue()
    earlier = entry.read()
    entry.remove()
    yield folder
    entry.remove()
    if earlier:
        entry.write(earlier)
