"""Frames from real files and real servers, through the real child."""

import os
import struct
import sys
import time
from contextlib import closing, suppress

import numpy as np
import psutil
import pytest
from PIL import Image

from emberwatch.sources.cameras import capture
from emberwatch.sources.cameras.address import parse_address
from emberwatch.sources.cameras.capture import Capture
from emberwatch.sources.cameras.clip import clip_frames
from emberwatch.sources.cameras.frames import CaptureError, WorkerLost
from emberwatch.sources.source import State
from tests.support.cameras import (
    PASSWORD,
    HttpCamera,
    RtspCamera,
    ffmpeg,
    free_port,
    write_clip,
)
from tests.support.desktop import eventually

RED, BLUE = (200, 30, 30), (30, 30, 200)
ONE = 1 << 16


def flag(size=(320, 240)):
    """Red on the left and blue on the right, to show colour order and rotation."""
    image = Image.new("RGB", size, BLUE)
    image.paste(RED, (0, 0, size[0] // 2, size[1]))
    return image


def is_flag(image):
    left, right = (image.getpixel((x * image.width // 4, image.height // 2)) for x in (1, 3))
    return np.allclose([left, right], [RED, BLUE], atol=25)


def first_frame(source):
    while not (frame := source.next_frame()):
        pass
    return frame


def live(url):
    return closing(Capture(parse_address(str(url)), live=True))


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("clips") / "flag.mp4"
    return write_clip(path, [flag()] * 48, 24, ["-c:v", "libx264", "-g", "12"])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.avi", "-c:v mjpeg"),
        ("a.webm", "-c:v libvpx-vp9"),
        ("a.mov", "-c:v libx265 -pix_fmt yuv420p10le -x265-params log-level=none"),
        ("interlaced.mts", "-c:v libx264 -flags +ildct+ilme -vf setfield=tff"),
        ("no-time-stamps.h264", "-c copy"),
        ("a.wmv", ""),
        ("100%d é.MKV", "-c copy"),
    ],
)
def test_a_clip_is_sampled_four_times_a_second(clip, tmp_path, name, options):
    ffmpeg("-i", clip, *options.split(), tmp_path / name)
    seen = [(frame.time, is_flag(frame.fetch())) for frame in clip_frames(tmp_path / name)]
    assert len(seen) in (8, 9)
    assert 1.7 < seen[-1][0] < 2
    assert all(right for _, right in seen)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such a name")
def test_a_clip_may_have_a_name_that_is_not_utf8(clip, tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.mp4")
    path.write_bytes(clip.read_bytes())
    assert len(list(clip_frames(path))) == 9


def test_a_phone_clip_is_turned_upright(tmp_path):
    sideways = write_clip(tmp_path / "sideways.mp4", [flag().rotate(-90, expand=True)] * 2)
    # The track's display matrix, which each release of ffmpeg sets by another option.
    level, turned = (struct.pack(">5i", *m) for m in ([ONE, 0, 0, 0, ONE], [0, -ONE, 0, ONE, 0]))
    before, _, after = sideways.read_bytes().rpartition(level)
    (tmp_path / "phone.mp4").write_bytes(before + turned + after)
    images = [frame.fetch() for frame in clip_frames(tmp_path / "phone.mp4")]
    assert images[0].size == (320, 240)
    assert is_flag(images[0])


def test_a_4k_frame_comes_reduced(tmp_path):
    path = write_clip(tmp_path / "4k.avi", [flag((3840, 2160))], options=["-c:v", "mjpeg"])
    seen = [(frame.preview.shape, frame.fetch().size) for frame in clip_frames(path)]
    assert seen == [((135, 240, 3), (1920, 1080))]


@pytest.mark.parametrize("name", ["a.mp4", "indexed.mp4", "a.mkv", "a.avi"])
def test_a_clip_that_is_cut_off_says_so(tmp_path, name):
    path = tmp_path / name
    index_first = ["-movflags", "faststart"] if "indexed" in name else []
    ffmpeg("-f", "lavfi", "-i", "testsrc2=d=4:s=160x120", *index_first, path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(CaptureError, match="cut off") as failure:
        list(clip_frames(path))
    assert (failure.value.state, failure.value.unfinished) == (State.UNREADABLE, True)


def test_a_clip_whose_sound_outlasts_it_is_whole(clip, tmp_path):
    ffmpeg("-i", clip, "-f", "lavfi", "-i", "sine=d=6", "-c:v", "copy", tmp_path / "a.mkv")
    assert len(list(clip_frames(tmp_path / "a.mkv"))) == 9


def test_a_playlist_named_like_a_video_opens_nothing(tmp_path):
    with HttpCamera(flag) as camera:
        playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{camera.url('a.ts')}\n"
        (tmp_path / "a.mp4").write_text(playlist + "#EXT-X-ENDLIST\n")
        with pytest.raises(CaptureError, match="not a video"):
            list(clip_frames(tmp_path / "a.mp4"))
    assert camera.requests == []


@pytest.mark.parametrize(
    ("path", "login"), [("snapshot", "digest"), ("mjpeg", "basic"), ("bare-mjpeg", None)]
)
def test_an_http_camera_gives_frames(path, login, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", "")
    with HttpCamera(flag, login) as camera, live(camera.url(path)) as source:
        assert all(is_flag(first_frame(source).fetch()) for _ in range(3))


@pytest.mark.parametrize("login", ["basic", "digest"])
def test_an_rtsp_camera_gives_frames(clip, tmp_path, login):
    with RtspCamera(clip, tmp_path, login) as camera, live(camera.url()) as source:

        def frame_once_fed():
            with suppress(CaptureError):
                return first_frame(source)

        assert is_flag(eventually(frame_once_fed).fetch())


def test_a_refusal_names_its_cause_and_no_password(clip, tmp_path, capfd):
    wrong = PASSWORD + "x"
    with HttpCamera(flag, "digest") as web, RtspCamera(clip, tmp_path) as rtsp:
        causes = {
            web.url("mjpeg", wrong): "it refused the user name or password",
            rtsp.url(wrong): "it refused the user name or password",
            web.url(f"gone?pwd={PASSWORD}"): "it has no picture at this path",
            web.url(""): "this is a web page: give the address of its picture or stream",
            f"rtsp://me:{wrong}@127.0.0.1:{free_port()}/?pwd={wrong}": "it refused the connection",
            "camera:63": "it is not plugged in, or in use",
        }
        for url, cause in causes.items():
            with live(url) as source, pytest.raises(CaptureError) as failure:
                first_frame(source)
            assert str(failure.value) == cause
    assert capfd.readouterr() == ("", "")


def test_a_slow_reader_gets_the_newest_frame():
    with HttpCamera(flag) as camera, live(camera.url("mjpeg")) as source:
        first = first_frame(source)
        time.sleep(2)
        assert first_frame(source).time - first.time > 1


def test_a_child_that_hangs_is_killed(clip, monkeypatch):
    monkeypatch.setattr(capture, "CAPS", capture.Caps(seconds=2))
    others = psutil.Process().children()
    with live(clip) as source:
        first_frame(source)
        (child,) = set(psutil.Process().children()) - set(others)
        child.suspend()
        with pytest.raises(WorkerLost, match="took more than"):
            first_frame(source)
        assert not psutil.wait_procs([child], 10)[1]
