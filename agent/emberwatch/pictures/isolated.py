"""Decoding in a child process, for programs that must outlive any file."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self, TypeVar

from emberwatch.pictures.loading import load_frames, load_picture
from emberwatch.pictures.picture import Picture, UnreadablePicture
from emberwatch.pictures.worker import Caps, Worker, WorkerFailed

T = TypeVar("T")

_PATIENCE_SECONDS = 0.5
_MAX_SPARE_CHILDREN = 2
_IDLE_MEGABYTES = 60


class IsolatedDecoder:
    """`loading`'s functions, where a decoder's crash or hang is just an `UnreadablePicture`.

    Threads share one child. One kept waiting by another's slow file gets a spare child.
    """

    def __init__(self, caps: Caps | None = None) -> None:
        self._caps = caps or Caps()
        self._worker = Worker()
        self._turn = threading.Lock()
        self._spares = threading.Semaphore(_MAX_SPARE_CHILDREN)

    @property
    def pid(self) -> int | None:
        """The latest child's process id; None before the first picture."""
        return self._worker.pid

    def load_frames(self, source: Path | bytes, at_least: int | None = None) -> list[Picture]:
        return self._load(load_frames, source, at_least)

    def load_picture(self, source: Path | bytes, at_least: int | None = None) -> Picture:
        return self._load(load_picture, source, at_least)

    def close(self) -> None:
        self._worker.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _load(self, load: Callable[..., T], source: Path | bytes, at_least: int | None) -> T:
        # The child keeps the working folder that it started in.
        source = source if isinstance(source, bytes) else Path(source).absolute()
        try:
            with self._free_worker() as worker:
                return worker.call(self._caps, load, source, at_least)
        except WorkerFailed as failure:
            raise UnreadablePicture(f"the decoder {failure}") from failure

    @contextmanager
    def _free_worker(self) -> Iterator[Worker]:
        if not self._turn.acquire(timeout=_PATIENCE_SECONDS):
            with self._spares, closing(Worker()) as spare:
                yield spare
            return
        try:
            yield self._worker
        finally:
            self._worker.shed(_IDLE_MEGABYTES)
            self._turn.release()
