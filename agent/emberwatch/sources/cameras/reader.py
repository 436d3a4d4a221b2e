"""The capture child: a thread drains the camera, while the agent takes frames at its own pace."""

import queue
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import cast

import cv2

from emberwatch.descriptors.extractor import Pixels
from emberwatch.pictures.picture import size_within
from emberwatch.sources.cameras import decoding
from emberwatch.sources.cameras.address import Address, Kind
from emberwatch.sources.cameras.decoding import Shot
from emberwatch.sources.cameras.frames import (
    FRAME_SIDE,
    PREVIEW_SIDE,
    CaptureError,
    VideoEnded,
    WorkerLost,
)
from emberwatch.sources.source import State

FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 0.25, 4.0


class Reader:
    def __init__(self, address: Address, live: bool) -> None:
        self._mailbox: queue.Queue[Shot | CaptureError] = queue.Queue(maxsize=1 if live else 4)
        threading.Thread(target=self._read, args=(address, live), daemon=True).start()

    def next_preview(self, timeout: float) -> tuple[float, Pixels] | None:
        try:
            news = self._mailbox.get(timeout=timeout)
        except queue.Empty:
            return None
        if isinstance(news, CaptureError):
            raise news
        self._shot = news
        return news.time, _preview(news.pixels)

    def pixels(self) -> Pixels:
        """The frame of the last preview, in BGR order."""
        pixels = self._shot.pixels
        size = size_within((pixels.shape[1], pixels.shape[0]), FRAME_SIDE)
        if size == pixels.shape[1::-1]:
            return pixels
        return cast(Pixels, cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))

    def _read(self, address: Address, live: bool) -> None:
        try:
            for news in _played(address, live) if address.kind is Kind.FILE else _for_ever(address):
                if live:
                    with suppress(queue.Empty):
                        self._mailbox.get_nowait()
                self._mailbox.put(news)
            self._mailbox.put(VideoEnded("the video has ended", State.ENDED))
        except CaptureError as error:
            self._mailbox.put(WorkerLost(str(error), error.state, error.unfinished))
        except Exception as error:
            cause = f"the video decoder failed with {type(error).__name__}"
            self._mailbox.put(WorkerLost(cause, State.CRASHED))


def _played(address: Address, live: bool) -> Iterator[Shot]:
    shots = decoding.file_shots(address)
    return decoding.in_real_time(shots) if live else shots


def _for_ever(address: Address) -> Iterator[Shot | CaptureError]:
    pause = FIRST_RETRY_SECONDS
    while True:
        try:
            for shot in _connect(address):
                yield shot
                pause = FIRST_RETRY_SECONDS
            yield CaptureError("its stream stopped")
        except CaptureError as error:
            yield error
        time.sleep(pause)
        pause = min(2 * pause, LONGEST_RETRY_SECONDS)


def _connect(address: Address) -> Iterator[Shot]:
    if address.kind is Kind.WEBCAM:
        return decoding.webcam_shots(address)
    if address.kind is Kind.RTSP:
        return decoding.stream_shots(address)
    from emberwatch.sources.cameras.web import web_shots

    return web_shots(address)


def _preview(pixels: Pixels) -> Pixels:
    """Sixteen samples a pixel: enough to quieten noise, at a fraction of a full average's cost."""
    width, height = size_within((pixels.shape[1], pixels.shape[0]), PREVIEW_SIDE)
    doubled = cv2.resize(pixels, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
    small = cv2.resize(doubled, (width, height), interpolation=cv2.INTER_AREA)
    return cast(Pixels, cv2.cvtColor(small, cv2.COLOR_BGR2RGB))
