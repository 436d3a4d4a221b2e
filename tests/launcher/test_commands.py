import json
import subprocess
import sys

import urllib3

from emberwatch.cli.terminal import expanded
from emberwatch.console.address import load_address
from emberwatch.launcher import background
from emberwatch.launcher.supervisor import ROLE
from emberwatch.watch import presence
from tests.support.desktop import eventually


def test_start_opens_the_console_of_one_agent(home, emberwatch, desktop):
    assert emberwatch("start").returncode == 0
    first = presence.agent_pid(home)
    assert emberwatch("start").returncode == 0
    assert presence.agent_pid(home) == first
    assert len(desktop.opened()) == 2
    for url in desktop.opened():
        assert load_address(home).token not in url
        assert b"Emberwatch" in urllib3.request("GET", url).data


def test_two_launches_at_once_share_one_agent_despite_an_old_stop(home):
    presence.request_stop(home)
    command = [sys.executable, "-m", "emberwatch", "start", "--json"]
    launches = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    first, second = (json.loads(launch.communicate(timeout=120)[0]) for launch in launches)
    assert first == second == {"console": background.start(home)}
    assert presence.is_running(home, ROLE)


def test_stop_ends_an_agent_in_a_terminal_cleanly(emberwatch, start_agent):
    agent = start_agent()
    assert json.loads(emberwatch("stop", "--json").stdout) == {"stopped": True}
    assert agent.process.wait(60) == 0
    assert "not running" in emberwatch("stop").stdout


def test_from_the_menu_an_error_shows_on_the_desktop(home, emberwatch, desktop):
    (home / "settings.toml").write_text("folders = 3")
    assert emberwatch("start").returncode == 2
    assert "settings.toml" in desktop.wait_for("could not open").body
    assert not presence.is_running(home, ROLE)


def test_a_kiosk_gets_a_full_screen_browser_that_may_sound(home, desktop):
    browser, record = desktop.folder / "chromium", desktop.folder / "flags"
    browser.write_text(f'#!/bin/sh\necho "$@" > {record}\n')
    browser.chmod(0o755)
    with subprocess.Popen([sys.executable, "-m", "emberwatch", "supervise", "--kiosk"]) as kiosk:
        try:
            flags = eventually(lambda: record.exists() and record.read_text().split(), 120)
            assert b"kiosk.js" in urllib3.request("GET", flags[-1]).data
            assert urllib3.request("GET", flags[-1]).status == 403
        finally:
            kiosk.terminate()
    assert {"--kiosk", "--autoplay-policy=no-user-gesture-required"} <= set(flags)
    assert load_address(home).token not in str(flags)
    assert kiosk.returncode == 0
    assert not presence.is_running(home)


def test_windows_wildcards_are_expanded_and_nothing_else(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a1.jpg", "a[1].jpg", "b.png"):
        (tmp_path / name).touch()
    assert expanded("*.jpg") == ["a1.jpg", "a[1].jpg"]
    assert expanded("a[1].*") == ["a[1].jpg"]
    for text in ("a[1].jpg", "rtsp://me:pa$$%%@cam/?a=1", "SELECT * FROM t", "0.7*CS/JF", "%PATH%"):
        assert expanded(text) == [text]
