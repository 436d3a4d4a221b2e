"""Cameras through the real `emberwatch watch`."""

import shutil
import time

import psutil

from tests.cameras.views import burning, calm
from tests.support.agent import RunningAgent
from tests.support.cameras import PASSWORD, HttpCamera, RtspCamera, free_port, write_clip

# The end of every password in tests.support.cameras, which no escaping changes.
SECRET = "rd-7Qz"


def test_cameras_beside_a_folder_alert_once_each_and_leak_no_password(emberwatch, home, tmp_path):
    options = ["-c:v", "libx264", "-preset", "ultrafast", "-g", "8"]
    clip = write_clip(tmp_path / "fire.mp4", map(burning, range(24)), 8, options)
    (folder := tmp_path / "uploads").mkdir()
    dead = f"http://127.0.0.1:{free_port()}/snap?user="
    with (
        RtspCamera(clip, tmp_path) as rtsp,
        HttpCamera(lambda: burning(time.monotonic()), "digest", rate=4) as web,
        RunningAgent(folder, rtsp.url(), web.url("mjpeg"), f"{dead}me&pwd={PASSWORD}") as agent,
    ):
        shutil.copy(clip, folder)
        sources = [folder, rtsp.name, f"http://127.0.0.1:{web.port}/mjpeg"]
        for source in sources:
            agent.wait_for("alert", source=source, verdict="fire")
        agent.wait_for("health", source=f"{dead}***", state="unreachable")
        agent.wait_until(lambda: len(agent.find("picture", source=rtsp.name, verdict="fire")) > 1)
        shown = [str(child.cmdline()) for child in agent.family()[1:]]
        shown += [emberwatch(command, "--json").stdout for command in ("status", "incidents")]
        agent.stop()
        shown += [agent.stderr, str(agent.events)]
    assert [len(agent.find("alert", source=source)) for source in sources] == [1, 1, 1]
    assert not [text for text in shown if SECRET in text]
    stored = [path for path in home.rglob("*") if path.is_file()]
    assert home / "journal.db" in stored
    assert not [path for path in stored if SECRET.encode() in path.read_bytes()]


def test_a_killed_agent_leaves_no_child_holding_a_camera():
    with HttpCamera(lambda: calm(0)) as web, RunningAgent(web.url("mjpeg")) as agent:
        agent.wait_for("picture")
        web.hanging = True
        children = agent.family()[1:]
        agent.kill()
        _, left = psutil.wait_procs(children, 30)
    assert children
    assert [child for child in left if child.status() != psutil.STATUS_ZOMBIE] == []
