import json
import os
import plistlib
import subprocess
import sys
import uuid
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from emberwatch.autostart import control, linux, macos
from tests.support.cameras import program
from tests.support.desktop import eventually

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
AWKWARD = ["a b", 'q"uote', "it's", "100%", "%u", "$HOME", "`x`", "back\\slash", "Φωτιά", "a;b#c"]

pytestmark = pytest.mark.usefixtures("own_login")


def test_on_and_off(home):
    assert not control.status().enabled
    assert control.enable().enabled
    assert control.enable().enabled
    assert control.status(home).enabled
    assert not control.disable().enabled
    assert not control.disable().enabled


def test_the_command(emberwatch):
    assert "off" in emberwatch("autostart", "status").stdout
    assert json.loads(emberwatch("autostart", "on", "--kiosk", "--json").stdout)["kiosk"]
    assert json.loads(emberwatch("autostart", "--json").stdout)["enabled"]
    assert "kiosk page" in emberwatch("autostart", "status").stdout
    assert not json.loads(emberwatch("autostart", "off", "--json").stdout)["enabled"]


def test_an_entry_for_another_home_does_not_count(tmp_path):
    control.enable(tmp_path / "other home")
    assert control.status(tmp_path / "other home").enabled
    assert not control.status().enabled
    assert "another home" in control.status().problem


def test_an_entry_whose_program_is_gone_does_not_count(tmp_path, monkeypatch):
    moved = tmp_path / "a stick" / "emberwatch"
    moved.parent.mkdir()
    moved.touch()
    monkeypatch.setattr(sys, "executable", str(moved))
    assert control.enable().enabled
    moved.unlink()
    assert "moved or removed" in control.status().problem


@on_linux
def test_one_kind_of_entry_replaces_the_other(own_login):
    assert control.enable().kind == "XDG autostart entry"
    assert control.enable(headless=True).kind == "systemd user unit"
    assert {file.name for file in own_login.rglob("emberwatch*")} == {"emberwatch.service"}
    control.disable()
    assert not list(own_login.rglob("emberwatch*"))
    with pytest.raises(control.AutostartError, match="needs a desktop"):
        control.enable(headless=True, kiosk=True)


@on_linux
def test_switching_it_off_in_the_desktops_own_list_shows():
    entry = Path(control.enable().location)
    entry.write_text(entry.read_text() + "Hidden=true\n")
    assert not control.status().enabled
    assert control.enable().enabled


@on_linux
def test_a_folder_that_cannot_be_written_is_named(own_login):
    (own_login / "autostart").touch()
    with pytest.raises(control.AutostartError, match="autostart"):
        control.enable()


@on_linux
def test_glib_reads_the_desktop_entry_as_it_was_meant(tmp_path):
    record = tmp_path / "arguments"
    entry = linux.DesktopEntry()
    entry.write(["sh", "-c", 'printf "%s\\n" "$@" > "$0~"; mv "$0~" "$0"', str(record), *AWKWARD])
    subprocess.run([program("gio"), "launch", entry.path], check=True)
    eventually(record.exists)
    assert record.read_text().splitlines() == AWKWARD


@on_linux
def test_systemd_accepts_the_unit(tmp_path):
    unit = control.enable(tmp_path / " ".join(AWKWARD), headless=True).location
    command = [program("systemd-analyze"), "--user", "verify", unit]
    environment = {**os.environ, "XDG_RUNTIME_DIR": str(tmp_path)}
    verified = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert (verified.returncode, verified.stderr) == (0, "")


@on_linux
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text("ab \"'\\%$`é", min_size=1) | st.sampled_from(AWKWARD), min_size=1))
def test_any_words_are_read_back(words):
    for entry in (linux.DesktopEntry(), linux.SystemdUnit(), macos.LaunchAgent()):
        entry.write(words)
        assert entry.read() == words


def test_launchd_restarts_a_crashed_supervisor_only():
    entry = macos.LaunchAgent()
    entry.write(["emberwatch", "supervise"])
    job = plistlib.loads(entry.path.read_bytes())
    assert (job["RunAtLoad"], job["KeepAlive"]) == (True, {"SuccessfulExit": False})
    entry.path.write_text("<?xml")
    assert entry.read() is None


@pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")
def test_windows_starts_it_with_no_console_unless_task_manager_forbids():
    import winreg

    from emberwatch.autostart import windows

    control.enable()
    assert windows.RunValue().read()[0].endswith("pythonw.exe")
    approvals = rf"{windows.BASE}\Explorer\StartupApproved\Run"
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, approvals) as key:
        winreg.SetValueEx(key, windows.NAME, 0, winreg.REG_BINARY, b"\3" + bytes(11))
    assert not control.status().enabled
    assert control.enable().enabled
    with pytest.raises(control.EmberwatchError, match="so long"):
        control.enable(Path("C:/") / str(uuid.uuid4()).center(250, "x"))
