"""Cameras through the real `watch` and `scan`: time to alert, keeping up, and cost."""

import io
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from unittest import mock

import cv2

from benchmarks import staged
from benchmarks.timing import DATA, Figure
from emberwatch.sources.cameras.address import parse_address
from emberwatch.sources.cameras.child_setup import STREAM_OPTIONS
from tests.support.agent import RunningAgent
from tests.support.cameras import HttpCamera, RtspCamera, ffmpeg, write_clip
from tests.support.footage import grainy, hand_held, pasted

RATE = 25
# As a good 1080p camera is set up.
ENCODING = ["-c:v", "libx264", "-preset", "veryfast", "-bf", "0", "-g", "25", "-b:v", "4M"]
WARM_UP_SECONDS, MEASURED_SECONDS = 6, 14
ALERT_SECONDS = {"fire": 3, "smoke": 5}


def measure(scratch: Path) -> Iterator[Figure]:
    yield from _times_to_alert(scratch)
    yield from _still_scene(scratch)
    yield from _four_cameras(scratch)
    yield from _scanning(scratch)


def _times_to_alert(scratch: Path) -> Iterator[Figure]:
    """Each clip shows its flame or smoke from the first frame."""
    clips = [
        (label, clip) for label in ALERT_SECONDS for clip in (DATA / "video" / label).iterdir()
    ]
    with RunningAgent(*(clip for _, clip in clips), home=scratch / "clips") as agent:
        agent.wait_until(lambda: len(agent.find("health", state="ended")) == len(clips))
    for label, clip in sorted(clips):
        alerts = agent.find("alert", source=clip)
        first_frame = _time_of(agent, agent.find("health", source=clip))
        delay = _time_of(agent, alerts) - first_frame
        yield Figure(f"watch {clip.name}: to alert", delay, "s", at_most=ALERT_SECONDS[label])
        yield Figure(f"watch {clip.name}", len({a["incident"] for a in alerts}), "incidents", 1, 1)


def _still_scene(scratch: Path) -> Iterator[Figure]:
    scene = staged.wide_scene(0)
    frames = [grainy(scene, index / RATE) for index in range(RATE)]
    clip = _looped(write_clip(scratch / "still.mp4", frames, RATE, ENCODING), 30)
    with RtspCamera(clip, scratch) as camera:
        with RunningAgent(camera.url(), home=scratch / "still") as agent:
            agent.wait_for("health", state="ok", source=camera.name)
            total = _cpu_percent(agent)
        decoding = _bare_decoding_percent(camera)
    yield Figure("Still 1080p25 RTSP: decoding, as OpenCV alone", decoding, "% of a core")
    yield Figure(
        "Still 1080p25 RTSP: all the rest of the agent", total - decoding, "% of a core", 5
    )
    scene.save(jpeg := io.BytesIO(), "JPEG", quality=85)
    with (
        HttpCamera(jpeg.getvalue, rate=RATE) as web,
        RunningAgent(web.url("mjpeg"), home=scratch / "mjpeg") as agent,
    ):
        agent.wait_for("picture")
        yield Figure(
            "Repeated 1080p25 MJPEG picture: the agent", _cpu_percent(agent), "% of a core"
        )


def _four_cameras(scratch: Path) -> Iterator[Figure]:
    """The worst case: every view moves all over. A fire that breaks out late shows any lag."""
    onset = WARM_UP_SECONDS + MEASURED_SECONDS + 4
    clip, folder = _moving_then_burning(scratch, onset), scratch / "folder"
    folder.mkdir()
    with ExitStack() as stack:
        cameras = [stack.enter_context(RtspCamera(clip, scratch)) for _ in range(4)]
        urls = [camera.url() for camera in cameras]
        agent = stack.enter_context(RunningAgent(folder, *urls, home=scratch / "four"))
        time.sleep(WARM_UP_SECONDS)
        before, started = _cpu_seconds(agent), time.monotonic()
        waits = list(_photo_waits(agent, folder, MEASURED_SECONDS))
        cores = (_cpu_seconds(agent) - before) / (time.monotonic() - started)
        memory = [process.memory_full_info().uss / 1e6 for process in agent.family()]
        with suppress(AssertionError):  # No alert at all shows as an infinite delay.
            agent.wait_until(lambda: all(agent.find("alert", source=c.name) for c in cameras), 30)
        delays = [
            _time_of(agent, agent.find("alert", source=camera.name)) - camera.fed_since - onset
            for camera in cameras
        ]
    what = "Four moving 1080p25 RTSP cameras and a folder"
    yield Figure(f"{what}: the agent, with decoding", cores, "cores", at_most=2)
    yield Figure(f"{what}: slowest flame to alert", max(delays), "s", at_most=3, at_least=0)
    yield Figure(f"{what}: photo to verdict, median", statistics.median(waits), "s", at_most=1)
    yield Figure(f"{what}: the agent's own process", memory[0], "MB")
    yield Figure(f"{what}: largest child", max(memory[1:]), "MB")


def _scanning(scratch: Path) -> Iterator[Figure]:
    for clip, what in [
        (DATA / "video" / "none" / "car-detection.mp4", "a 30 s 768x432 clip"),
        (_looped(scratch / "moving.mp4", 30), "a 30 s moving 1080p25 clip"),
    ]:
        started = time.perf_counter()
        subprocess.run([sys.executable, "-m", "emberwatch", "scan", clip], capture_output=True)
        yield Figure(f"scan {what}", time.perf_counter() - started, "s")
        yield Figure("  OpenCV alone decodes it in", _bare_decoding_seconds(clip), "s")


def _moving_then_burning(scratch: Path, onset: int) -> Path:
    scene, flame = staged.wide_scene(0), next(staged.outbreaks("fire", 0.04 * 1920 * 1080))
    times = [index / RATE for index in range(RATE)]
    views = {
        "moving": (hand_held(scene, t) for t in times),
        "burning": (hand_held(pasted(scene, flame.at(t), (0.6, 0.5)), t) for t in times),
    }
    for name, frames in views.items():
        write_clip(scratch / f"{name}.mp4", frames, RATE, ENCODING)
    (scratch / "parts.txt").write_text("file moving.mp4\n" * onset + "file burning.mp4\n" * 30)
    ffmpeg("-f", "concat", "-i", scratch / "parts.txt", "-c", "copy", scratch / "late.mp4")
    return scratch / "late.mp4"


def _looped(clip: Path, times: int) -> Path:
    longer = clip.with_stem(f"{clip.stem}-{times}")
    ffmpeg("-stream_loop", times - 1, "-i", clip, "-c", "copy", longer)
    return longer


def _photo_waits(agent: RunningAgent, folder: Path, count: int) -> Iterable[float]:
    for index, picture in enumerate(staged.pictures("none", count)):
        picture.save(path := folder / f"{index}.jpg")
        closed = time.monotonic()
        yield _time_of(agent, [agent.wait_for("picture", path=path)]) - closed
        time.sleep(max(0.0, closed + 1 - time.monotonic()))


def _time_of(agent: RunningAgent, events: list[dict[str, object]]) -> float:
    """When the first of them came."""
    return agent.times[agent.events.index(events[0])] if events else float("inf")


def _cpu_seconds(agent: RunningAgent) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in agent.family())


def _cpu_percent(agent: RunningAgent) -> float:
    time.sleep(3)
    before = _cpu_seconds(agent)
    time.sleep(MEASURED_SECONDS)
    return 100 * (_cpu_seconds(agent) - before) / MEASURED_SECONDS


def _bare_decoding_percent(camera: RtspCamera) -> float:
    """Receiving and decoding the same live stream, with no frame converted or looked at."""
    url = parse_address(camera.url()).url_with_login
    with mock.patch.dict(os.environ, OPENCV_FFMPEG_CAPTURE_OPTIONS=STREAM_OPTIONS):
        video = cv2.VideoCapture(url, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    assert all(video.grab() for _ in range(3 * RATE))
    started = time.thread_time()
    assert all(video.grab() for _ in range(MEASURED_SECONDS * RATE))
    return 100 * (time.thread_time() - started) / MEASURED_SECONDS


def _bare_decoding_seconds(clip: Path) -> float:
    video = cv2.VideoCapture(clip, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    started = time.process_time()
    while video.grab():
        pass
    return time.process_time() - started
