"""Frames from a child process, so that a decoder that hangs or crashes can be killed."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from PIL import Image

from emberwatch.descriptors.extractor import Pixels
from emberwatch.pictures.worker import Caps, Worker, WorkerFailed, WorkerUnavailable
from emberwatch.sources.cameras import child_setup
from emberwatch.sources.cameras.address import Address
from emberwatch.sources.cameras.frames import Frame, WorkerLost
from emberwatch.sources.source import State

if TYPE_CHECKING:
    from emberwatch.sources.cameras.reader import Reader

T = TypeVar("T")

WAIT_SECONDS = 1.0
# Longer than the child's own timeouts and pauses, so that only a real hang reaches it.
HANG_SECONDS = 60
CAPS = Caps(seconds=15)


class Capture:
    """If `live`, it keeps only the newest frame and reconnects; else it drops no sample."""

    def __init__(self, address: Address, live: bool) -> None:
        # The address travels by pipe, so that no password shows in the process list.
        self._open = partial(_open, address, live)
        self._worker = Worker(partial(child_setup.prepare, address.kind))
        self._waited: float | None = None

    def next_frame(self) -> Frame | None:
        """None if none came within WAIT_SECONDS. Raises CaptureError and its kinds."""
        if self._waited is None:
            self._call(self._open)
        waited, self._waited = self._waited or 0.0, 0.0
        if news := self._call(_next):
            return Frame(*news, self._fetch)
        # Counted rather than clocked, so that a laptop's sleep is no hang.
        self._waited = waited + WAIT_SECONDS
        if self._waited > HANG_SECONDS:
            raise WorkerLost("the video decoder hung", State.CRASHED)
        return None

    def close(self) -> None:
        """Any thread may call this; the one that waits for a frame gets WorkerLost."""
        self._worker.close()

    def _fetch(self) -> Image.Image:
        pixels = self._call(_pixels)
        return Image.frombytes("RGB", (pixels.shape[1], len(pixels)), pixels.data, "raw", "BGR")

    def _call(self, function: Callable[[], T]) -> T:
        try:
            return self._worker.call(CAPS, function)
        except WorkerFailed as failure:
            raise WorkerLost(f"the video decoder {failure}", State.CRASHED) from None
        except WorkerUnavailable:
            raise WorkerLost("the video decoder cannot start", State.CRASHED, True) from None


# The rest runs in the child, which alone loads OpenCV.

_readers: list[Reader] = []


def _open(address: Address, live: bool) -> None:
    from emberwatch.sources.cameras.reader import Reader

    _readers.append(Reader(address, live))


def _next() -> tuple[float, Pixels] | None:
    return _reader().next_preview(WAIT_SECONDS)


def _pixels() -> Pixels:
    return _reader().pixels()


def _reader() -> Reader:
    if not _readers:
        # A Worker replaces a dead child without a word, but the user has to know.
        raise WorkerLost("the video decoder crashed", State.CRASHED)
    return _readers[0]
