import json
import os
import socket
import stat
import sys

import psutil
import pytest

from emberwatch.console.address import NewerAddressFile, console_url, incident_url, load_address
from emberwatch.console.errands import Runner
from emberwatch.console.visit import TEMPLATES
from emberwatch.pictures.worker import Caps
from tests.console.station import Station, ask
from tests.support.agent import start_agent  # noqa: F401
from tests.support.cameras import free_port
from tests.support.desktop import eventually


def listening(process):
    return {each.laddr for each in process.net_connections() if each.status == psutil.CONN_LISTEN}


def test_the_address_outlasts_a_restart_and_is_private(home):
    assert console_url(home) is None
    with Station(home) as first:
        assert ask("GET", first.url).status == 200
    with Station(home) as second:
        assert first.url == second.url == console_url(home)
        assert incident_url("abc", home) == second.url.replace("/?", "/incidents/abc?")
    if sys.platform != "win32":
        assert stat.S_IMODE((home / "console.json").stat().st_mode) == 0o600


def test_by_default_it_listens_on_one_loopback_port(start_agent, home):  # noqa: F811
    agent = start_agent()
    assert listening(agent.family()[0]) == {("127.0.0.1", load_address(home).port)}
    assert b"Welcome" in ask("GET", agent.console).data
    assert agent.stop() == 0
    logs = "".join(file.read_text() for file in home.glob("logs/*"))
    assert load_address(home).token not in agent.stderr + logs


def test_the_first_visit_waits_for_no_template(home, tmp_path, monkeypatch):
    TEMPLATES.cache.clear()
    with Station(home, tmp_path / "card") as station:
        monkeypatch.setattr(TEMPLATES, "compile", None)
        assert b"All clear" in station.get("/").data


def test_a_taken_port_does_not_stop_the_watch(home):
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        taken = squatter.getsockname()[1]
        (home / "settings.toml").write_text(f"[console]\nport = {taken}\n")
        with Station(home) as station:
            assert station.console.address.port != taken
            assert ask("GET", console_url(home)).status == 200


def test_a_new_port_applies_without_a_restart(station):
    old, port = station.console.address.port, free_port()
    station.get("/")
    station.set_settings(f"[console]\nport = {port}\n")
    assert f":{port}/" in console_url(station.home)
    assert station.get("/").status == 200
    assert ("127.0.0.1", old) not in listening(psutil.Process())


def test_a_damaged_address_file_is_replaced_and_a_newer_one_refused(home):
    (home / "console.json").write_text("{")
    with Station(home) as station:
        assert console_url(home) == station.url
    (home / "console.json").write_text(json.dumps({"version": 2}))
    with pytest.raises(NewerAddressFile):
        console_url(home)


def test_an_errands_child_ends_when_idle_and_is_replaced_when_needed():
    runner = Runner(Caps(), keep_s=0)
    first = runner.call(os.getpid)
    eventually(lambda: not psutil.pid_exists(first))
    assert runner.call(os.getpid) not in (first, os.getpid())
    runner.close()
