"""`emberwatch watch` and `emberwatch status`, as people and scripts run them."""

import ipaddress
import json
import os
import re
import subprocess
import sys
import urllib.request
from datetime import datetime

import pytest

from tests.support import scenes
from tests.support.cameras import PASSWORD, HttpCamera, program, write_clip
from tests.support.desktop import eventually
from tests.watch.photos import put

posix_only = pytest.mark.skipif(os.name != "posix", reason="Windows cannot ask a child to stop")


def test_a_fire_photo_notifies_and_an_ordinary_one_does_not(
    start_agent, desktop, inbox, emberwatch
):
    agent = start_agent("./inbox", cwd=inbox.parent, environment=desktop.environment)
    put(inbox / "lawn.jpg", "plain")
    agent.wait_for("picture", path="./inbox/lawn.jpg", verdict="clear")
    put(inbox / "barn.jpg", "fire")
    assert "barn.jpg" in desktop.wait_for("FIRE").body
    agent.wait_for("alert")

    assert [e["event"] for e in agent.events] == ["ready", "health", "picture", "picture", "alert"]
    ready, health, _, picture, alert = agent.events
    assert all(datetime.fromisoformat(each["time"]).tzinfo for each in agent.events)
    assert {each["source"] for each in agent.events[1:]} == {"./inbox"}
    assert urllib.request.urlopen(ready["console"].replace("/?", "/kiosk?")).status == 200
    assert (health["state"], alert["verdict"]) == ("ok", "fire") and alert["incident"]
    scanned = emberwatch("scan", "--json", "./inbox/barn.jpg", cwd=inbox.parent)
    assert json.loads(scanned.stdout).items() <= picture.items()

    second = emberwatch("watch", inbox)
    assert second.returncode == 2 and "already running" in second.stderr
    assert agent.stop() == 0 and agent.stderr == ""
    assert len(desktop.shown) == 1


def test_status_tells_a_monitoring_script_whether_all_is_watched(
    start_agent, desktop, inbox, emberwatch, home
):
    def status():
        run = emberwatch("status", "--json")
        return run.returncode, json.loads(run.stdout)

    assert status()[0] == 2 and not list(home.iterdir())
    put(inbox / "a.jpg", "plain")
    prompt = "from emberwatch.watch import upkeep; upkeep.BOOKKEEPING_SECONDS = 0.2"
    agent = start_agent(inbox, environment=desktop.environment, prelude=prompt)
    agent.wait_for("picture")
    eventually(lambda: status()[1]["sources"][0]["last_picture_age"] is not None, 60)
    run = emberwatch("status")
    assert run.returncode == 0 and re.search(
        r"ok .*inbox +last picture (just now|.* ago)", run.stdout
    )

    inbox.rename(inbox.with_name("away"))
    desktop.wait_for("Not watching")
    code, report = status()
    assert (code, report["problems"]) == (2, [f"{inbox} is missing"])

    agent.kill()
    code, report = status()
    assert (code, report["agent"], report["sources"][0]["state"]) == (2, "stopped", "not watched")


@posix_only
def test_with_no_source_it_opens_the_console_and_prints_for_people(desktop, inbox, home):
    command = [sys.executable, "-m", "emberwatch", "watch"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as agent:
        try:
            [url] = eventually(desktop.opened, 90)
            assert url.partition("?ticket=")[0] in agent.stdout.readline()
            put(inbox / "\x1b[2Jbarn.jpg", "fire")
            (home / "settings.toml").write_text(f"folders = ['{inbox}']")
            lines = [agent.stdout.readline() for _ in range(3)]
            # Nobody reads any more, and it must go on.
            agent.stdout.close()
            put(inbox / "next.jpg", "fire", 1)
            eventually(lambda: any("next.jpg" in each.body for each in desktop.shown), 60)
        finally:
            agent.terminate()
    assert agent.returncode == 0
    assert sorted(line.split()[1] for line in lines) == ["ALERT", "fire", "ok"]
    assert "\x1b" not in "".join(lines)


@posix_only
def test_the_console_opens_although_its_address_cannot_be_saved(desktop, home):
    on_a_full_disk = (
        "import emberwatch.console.server as server, emberwatch.cli as cli;"
        "server.save_address = lambda *_: open('/dev/full', 'wb', 0).write(b'-');"
        "cli.main()"
    )
    with subprocess.Popen([sys.executable, "-c", on_a_full_disk, "watch"]) as agent:
        try:
            [url] = eventually(desktop.opened, 30)
            assert b"Emberwatch" in urllib.request.urlopen(url).read()
        finally:
            agent.terminate()
    assert not (home / "console.json").exists()


def test_broken_settings_end_the_command_with_the_key_named(emberwatch, home):
    (home / "settings.toml").write_text('sensitivity = "loud"')
    run = emberwatch("watch", "--json")
    assert (run.returncode, run.stdout) == (2, "") and "`sensitivity`" in run.stderr


def test_a_video_plays_as_a_camera_and_a_password_is_stored_nowhere(start_agent, tmp_path, home):
    scene, box = scenes.plain_picture(), (0.3, 0.35, 0.7, 0.9)
    frames = [scenes.with_flame(scene, box, seed) for seed in range(12)]
    clip = write_clip(tmp_path / "clip.mp4", frames, 4)
    with HttpCamera(lambda: scene, login="basic") as camera:
        agent = start_agent(clip, camera.url("snapshot"))
        agent.wait_for("alert", source=clip, verdict="fire")
        agent.wait_for("health", source=clip, state="ended")
        agent.wait_for("picture", source=f"http://127.0.0.1:{camera.port}/snapshot", path=None)
        agent.stop()
    written = [path.read_bytes() for path in home.rglob("*") if path.is_file()]
    written += [json.dumps(agent.events).encode(), agent.stderr.encode()]
    assert not any(PASSWORD.encode() in content for content in written)


def test_by_default_no_connection_leaves_loopback(start_agent, desktop, inbox, tmp_path):
    """By its system calls, so that native libraries and child processes count too."""
    trace = tmp_path / "trace"
    calls = "trace=connect,bind,sendto,sendmsg,sendmmsg"
    strace = [program("strace"), "-f", "-DD", "--seccomp-bpf", "-s0", "-e", calls, "-o", trace]
    if subprocess.run([*strace, "true"], capture_output=True).returncode:
        pytest.skip("strace is not allowed here")
    agent = start_agent(inbox, wrapper=strace, environment=desktop.environment)
    put(inbox / "barn.jpg", "fire")
    write_clip(inbox / "clip.mp4", [scenes.plain_picture()] * 4, 4)
    desktop.wait_for("FIRE", 90)
    agent.wait_for("picture", path=inbox / "clip.mp4")
    assert urllib.request.urlopen(agent.console.replace("/?", "/kiosk?")).status == 200
    agent.stop()
    eventually(lambda: re.search(rf"^{agent.process.pid} +\+\+\+ exited", trace.read_text(), re.M))

    lines = [line for line in trace.read_text().splitlines() if "AF_INET" in line]
    addresses = [re.search(r'(?:inet_addr\(|AF_INET6, )"(.*?)"', line)[1] for line in lines]
    assert addresses, "not even the console's own address was traced"
    assert all(ipaddress.ip_address(address).is_loopback for address in addresses), lines
    assert not any("htons(53)" in line for line in lines), "a name was looked up"
