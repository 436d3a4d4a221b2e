"""Sampled frames from OpenCV. This runs only in a capture child."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, cast

import cv2

from emberwatch.descriptors.extractor import Pixels
from emberwatch.sources.cameras import ffmpeg_log
from emberwatch.sources.cameras.address import Address
from emberwatch.sources.cameras.frames import SAMPLE_SECONDS, CaptureError
from emberwatch.sources.source import State

TIMEOUT_SECONDS = 10
# No picture can be decoded before a key frame, and some cameras send few.
KEY_FRAME_SECONDS = 30
MAX_LAG_SECONDS = 10.0
MAX_MEGAPIXELS = 36
# A damaged stretch fails frame by frame, and the video may go on after it.
MAX_FAILED_GRABS = 300


class Shot(NamedTuple):
    """A decoded frame, in OpenCV's BGR order."""

    time: float
    pixels: Pixels


class Sampler:
    """Picks one frame in each SAMPLE_SECONDS, or every frame of a slower camera."""

    def __init__(self) -> None:
        self._due = -math.inf

    def wants(self, moment: float) -> bool:
        if moment < self._due:
            return False
        self._due = max(self._due + SAMPLE_SECONDS, moment + SAMPLE_SECONDS / 2)
        return True


def webcam_shots(address: Address) -> Iterator[Shot]:
    with _opened(cv2.VideoCapture(int(address.target)), "it is not plugged in, or in use") as video:
        # Left alone, most give 640x480. The driver picks the nearest size that it has.
        video.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        video.set(cv2.CAP_PROP_FRAME_WIDTH, 1280)
        video.set(cv2.CAP_PROP_FRAME_HEIGHT, 720)
        yield from _sampled(video, _arrivals(video))


def stream_shots(address: Address) -> Iterator[Shot]:
    """A stream that comes at the camera's own pace."""
    with _opened_stream(address) as video:
        yield from _sampled(video, _keeping_up(video))


def download_shots(address: Address) -> Iterator[Shot]:
    """A stream that comes in bursts, such as HLS."""
    with _opened_stream(address) as video:
        for shot in in_real_time(_sampled(video, _timeline(video, failures=0))):
            yield Shot(time.monotonic(), shot.pixels)


def file_shots(address: Address) -> Iterator[Shot]:
    """Raises CaptureError, after the frames that it has, if the file is cut off or damaged."""
    try:
        # Python opens it, since OpenCV takes only UTF-8 names and sees patterns in them.
        with Path(address.target).open("rb") as file:
            stream = cast(cv2.IStreamReader, file)
            opening = cv2.VideoCapture(stream, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
            with _opened(opening, "it is not a video in a known format") as video:
                yield from _sampled(video, _whole_timeline(video))
    except OSError as error:
        state = State.MISSING if isinstance(error, FileNotFoundError) else State.UNREADABLE
        raise CaptureError(f"it cannot be opened: {error.strerror}", state, True) from None
    except CaptureError as error:
        raise CaptureError(str(error), State.UNREADABLE, error.unfinished) from None


def in_real_time(shots: Iterator[Shot]) -> Iterator[Shot]:
    start = None
    for shot in shots:
        start = time.monotonic() - shot.time if start is None else start
        time.sleep(max(0.0, start + shot.time - time.monotonic()))
        yield shot


@contextmanager
def _opened(video: cv2.VideoCapture, otherwise: str) -> Iterator[cv2.VideoCapture]:
    try:
        if not video.isOpened():
            raise CaptureError(ffmpeg_log.cause(otherwise), unfinished=True)
        pixels = video.get(cv2.CAP_PROP_FRAME_WIDTH) * video.get(cv2.CAP_PROP_FRAME_HEIGHT)
        if pixels > MAX_MEGAPIXELS * 1e6:
            raise CaptureError(f"its frames are over the limit of {MAX_MEGAPIXELS} megapixels")
        yield video
    finally:
        video.release()


@contextmanager
def _opened_stream(address: Address) -> Iterator[cv2.VideoCapture]:
    ffmpeg_log.forget()
    options = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 1000 * TIMEOUT_SECONDS]
    options += [cv2.CAP_PROP_READ_TIMEOUT_MSEC, 1000 * KEY_FRAME_SECONDS]
    # Each further decoding thread would hold back one frame.
    options += [cv2.CAP_PROP_N_THREADS, 1]
    opening = cv2.VideoCapture(address.url_with_login, cv2.CAP_FFMPEG, options)
    with _opened(opening, "it sends no video") as video:
        yield video


def _sampled(video: cv2.VideoCapture, grabs: Iterator[float]) -> Iterator[Shot]:
    """Every frame has to be decoded, but only the sampled ones are converted to colour."""
    for moment in filter(Sampler().wants, grabs):
        converted, pixels = video.retrieve()
        if not converted:
            raise CaptureError("its frames cannot be decoded")
        yield Shot(moment, cast(Pixels, pixels))


def _arrivals(video: cv2.VideoCapture) -> Iterator[float]:
    while video.grab():
        yield time.monotonic()


def _keeping_up(video: cv2.VideoCapture) -> Iterator[float]:
    """Ends once frames come late, since only a new connection empties the buffers on the way."""
    least_delay = math.inf
    for now in _arrivals(video):
        stamp = video.get(cv2.CAP_PROP_POS_MSEC) / 1000
        least_delay = min(least_delay, now - stamp)
        if stamp > 0 and now - stamp > least_delay + MAX_LAG_SECONDS:
            raise CaptureError("its video comes too slowly")
        yield now


def _timeline(video: cv2.VideoCapture, failures: int) -> Iterator[float]:
    """Each frame's time from the start, by the frame rate where time stamps are missing."""
    moment, stamp = 0.0, None
    while any(video.grab() for _ in range(failures + 1)):
        earlier, stamp = stamp, video.get(cv2.CAP_PROP_POS_MSEC) / 1000
        if earlier is not None:
            moment += stamp - earlier if stamp > earlier else _frame_seconds(video)
        yield moment


def _whole_timeline(video: cv2.VideoCapture) -> Iterator[float]:
    stated_frames = video.get(cv2.CAP_PROP_FRAME_COUNT)
    frames = 0
    for moment in _timeline(video, MAX_FAILED_GRABS):
        frames += 1
        yield moment
    if not frames:
        raise CaptureError("the video has no frame that can be decoded", unfinished=True)
    # Intact files state their length loosely, so a shortfall counts only if FFmpeg complained.
    if frames < 0.98 * stated_frames - 1 and ffmpeg_log.complaints():
        cause = f"the video is cut off or damaged: {frames} of {stated_frames:.0f} frames were read"
        raise CaptureError(cause, unfinished=True)


def _frame_seconds(video: cv2.VideoCapture) -> float:
    rate = video.get(cv2.CAP_PROP_FPS)
    return 1 / rate if 0 < rate <= 1000 else 1 / 25
