"""A camera at work: real servers that are killed and restarted, and a real capture child."""

import threading
import time

import psutil
import pytest

from emberwatch.settings import CameraSettings
from emberwatch.sources.cameras import camera as camera_module
from emberwatch.sources.cameras.camera import Camera
from emberwatch.sources.source import State
from emberwatch.verdicts import Verdict
from tests.cameras.views import burning, calm
from tests.support.cameras import HttpCamera, RtspCamera, write_clip


class Reports:
    """Stands where the agent does."""

    def __init__(self):
        self.states, self.verdicts = [], []
        self._news = threading.Condition()

    def report_health(self, source, health):
        if health.state not in self.states[-1:]:
            self._add(self.states, health.state)

    def report_frame(self, source, judgement):
        self._add(self.verdicts, judgement.verdict)

    def wait_for(self, wanted):
        latest = self.states if isinstance(wanted, State) else self.verdicts
        with self._news:
            assert self._news.wait_for(lambda: latest[-1:] == [wanted], 60), latest

    def _add(self, reports, report):
        with self._news:
            reports.append(report)
            self._news.notify_all()


@pytest.fixture
def watch(detector, monkeypatch):
    monkeypatch.setattr(camera_module, "GRACE_SECONDS", 1)
    monkeypatch.setattr(camera_module, "RECOVERY_SECONDS", 0.5)
    cameras = []

    def start(url, **settings):
        reports = Reports()
        cameras.append(Camera(CameraSettings(url=str(url), **settings), detector, reports))
        cameras[-1].start()
        return cameras[-1], reports

    yield start
    for camera in cameras:
        camera.stop()


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    options = ["-c:v", "libx264", "-preset", "ultrafast", "-g", "8"]
    return {
        view: write_clip(folder / f"{view.__name__}.mp4", map(view, range(24)), 8, options)
        for view in (calm, burning)
    }


def now_showing(view):
    return lambda: view(time.monotonic())


def test_an_rtsp_server_killed_in_mid_run_is_reported_once_and_found_again(watch, clips, tmp_path):
    with RtspCamera(clips[calm], tmp_path) as server:
        _, reports = watch(server.url())
        reports.wait_for(State.OK)
        server.stop()
        reports.wait_for(State.UNREACHABLE)
        server.clip = clips[burning]
        server.start()
        reports.wait_for(Verdict.FIRE)
        reports.wait_for(State.OK)
    assert reports.states[-3:] == [State.OK, State.UNREACHABLE, State.OK]
    assert reports.verdicts[:2] == [Verdict.CLEAR, Verdict.FIRE]


def test_a_camera_that_is_off_at_the_start_is_found_later(watch):
    server = HttpCamera(now_showing(calm), "digest")
    camera, reports = watch(server.url("snapshot"))
    reports.wait_for(State.UNREACHABLE)
    assert camera.latest is None
    with server:
        reports.wait_for(State.OK)
    assert reports.states == [State.UNREACHABLE, State.OK]
    assert time.time() - camera.latest.time < 10


def test_a_killed_child_is_reported_and_replaced(watch):
    others = set(psutil.Process().children())
    with HttpCamera(now_showing(calm)) as server:
        camera, reports = watch(server.url("mjpeg"))
        reports.wait_for(State.OK)
        (child,) = set(psutil.Process().children()) - others
        child.kill()
        reports.wait_for(State.CRASHED)
        reports.wait_for(State.OK)
        camera.stop()
    assert reports.states == [State.OK, State.CRASHED, State.OK]
    assert set(psutil.Process().children()) <= others


def test_a_camera_that_hangs_is_reported_and_stalls_no_other(watch, clips, monkeypatch):
    monkeypatch.setattr(camera_module, "SILENT_SECONDS", 3)
    with HttpCamera(now_showing(calm)) as server:
        _, hanging = watch(server.url("mjpeg"))
        hanging.wait_for(State.OK)
        server.hanging = True
        _, other = watch(clips[burning])
        hanging.wait_for(State.UNREACHABLE)
        other.wait_for(Verdict.FIRE)


def test_a_video_file_plays_at_its_own_speed_and_ends(watch, clips):
    started = time.monotonic()
    camera, reports = watch(clips[burning])
    reports.wait_for(State.ENDED)
    assert time.monotonic() - started > 2.5
    assert (set(reports.verdicts), camera.alive) == ({Verdict.FIRE}, True)


def test_a_cut_video_file_is_played_only_once(watch, tmp_path):
    path = write_clip(tmp_path / "a.mkv", map(calm, range(16)), options=["-c:v", "mjpeg"])
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    others = set(threading.enumerate())
    _, reports = watch(path)
    (thread,) = (each for each in set(threading.enumerate()) - others if each.name == "camera")
    thread.join(60)
    assert (thread.is_alive(), reports.states) == (False, [State.OK, State.UNREADABLE])


@pytest.mark.parametrize(
    ("settings", "state"),
    [
        ({"url": "camera:front"}, State.MISCONFIGURED),
        ({"url": "rtsp://127.0.0.1:1/a", "password_env": "NOT_SET"}, State.MISCONFIGURED),
        ({"url": "no-such-clip.mp4"}, State.MISSING),
        ({"url": __file__}, State.UNREADABLE),
    ],
)
def test_a_wrong_source_says_what_is_wrong(watch, settings, state):
    camera, reports = watch(**settings)
    reports.wait_for(state)
    assert camera.alive
