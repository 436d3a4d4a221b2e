"""Calls made in a child process, so that a crash, a hang or runaway memory costs only that call.

The child is a plain subprocess. `multiprocessing` would import the caller's main script again in
it, and start a resource tracker beside it.
"""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any, TypeVar, cast

from emberwatch.errors import EmberwatchError

T = TypeVar("T")

_TICK_SECONDS = 0.05
_BOOTSTRAP = (
    "import sys; sys.path[:] = sys.argv[1:]; "
    "from emberwatch.pictures.worker_main import serve; serve()"
)


class WorkerFailed(EmberwatchError):
    """The child died during a call, or was killed for passing a cap."""


class WorkerCrashed(WorkerFailed):
    """It died of itself, or by another's hand."""


class WorkerUnavailable(EmberwatchError):
    """No child can be had, whatever the call."""


@dataclass(frozen=True)
class Caps:
    """What one call may take; None is no limit."""

    seconds: float | None = 30
    megabytes: int | None = 1500


_STARTING = Caps(seconds=120, megabytes=None)


class Worker:
    """One child, started at the first call and replaced when it dies. One call at a time.

    `prepare` runs in each new child, outside any call's caps. Functions travel by name.
    """

    def __init__(self, prepare: Callable[[], object] | None = None) -> None:
        self._prepare = prepare
        self._child: _Child | None = None
        self._closed = False

    @property
    def pid(self) -> int | None:
        return self._child.pid if self._child else None

    def call(self, caps: Caps, function: Callable[..., T], *arguments: object) -> T:
        try:
            return self._ready_child().call(caps, function, *arguments)
        except WorkerCrashed:
            # The system may have killed it for no fault of this call.
            return self._ready_child().call(caps, function, *arguments)

    def shed(self, megabytes: int) -> None:
        """End a child that a long call has left larger than this; the next call starts anew."""
        child = self._child
        if child and child.was_slow and child.megabytes() > megabytes:
            child.end()

    def close(self) -> None:
        """End the child for good. Any thread may, also during a call."""
        self._closed = True
        if self._child:
            self._child.end()

    def _ready_child(self) -> "_Child":
        if self._child and not self._child.ended:
            return self._child
        try:
            return self._new_child()
        except (OSError, WorkerFailed) as error:
            raise WorkerUnavailable(f"cannot start the picture decoder: {error}") from error

    def _new_child(self) -> "_Child":
        child = self._child = _Child()
        try:
            if self._closed:
                raise WorkerUnavailable("the picture decoder has been closed")
            # On Windows, the process that we started may be only a virtual environment's launcher.
            child.pid = child.call(_STARTING, os.getpid)
            if self._prepare:
                child.call(_STARTING, self._prepare)
        except BaseException:
            child.end()
            raise
        return child


class _Child:
    """The process, and a thread that sleeps between calls and kills it when one passes a cap."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            _command(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1", **os.environ},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._requests = cast("IO[bytes]", self._process.stdin)
        self._replies = cast("IO[bytes]", self._process.stdout)
        self.pid = self._process.pid
        self.ended = False
        self._caps = Caps()
        self._ticks = 0
        self._excess: str | None = None
        self._busy = threading.Event()
        threading.Thread(target=self._guard, name="worker-guard", daemon=True).start()

    @property
    def was_slow(self) -> bool:
        return self._ticks > 1

    def call(self, caps: Caps, function: Callable[..., T], *arguments: object) -> T:
        self._caps, self._ticks = caps, 0
        self._busy.set()
        try:
            result, error = self._exchange((function, arguments, caps.seconds))
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self.end()
            raise self._failure() from None
        except BaseException:
            # Its late reply would be taken for the next call's.
            self.end()
            raise
        self._busy.clear()
        if error:
            raise error
        return cast("T", result)

    def end(self) -> None:
        self.ended = True
        self._busy.set()
        self._process.kill()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout=5)
            for pipe in (self._requests, self._replies):
                with suppress(OSError):
                    pipe.close()

    def megabytes(self) -> float:
        import psutil

        try:
            return psutil.Process(self.pid).memory_info().rss / 1e6
        except psutil.Error:
            return 0

    def _exchange(self, request: object) -> Any:
        pickle.dump(request, self._requests, pickle.HIGHEST_PROTOCOL)
        self._requests.flush()
        return pickle.load(self._replies)

    def _failure(self) -> WorkerFailed:
        if self._excess:
            return WorkerFailed(self._excess)
        return WorkerCrashed(f"crashed (exit status {self._process.returncode})")

    def _guard(self) -> None:
        # Ticks are counted, and no clock is read, so that a laptop's sleep is not taken for a hang.
        while self._busy.wait() and not self.ended:
            time.sleep(_TICK_SECONDS)
            self._ticks += 1
            if self._busy.is_set() and (excess := self._cap_passed()):
                self._excess = excess
                self.end()

    def _cap_passed(self) -> str | None:
        caps = self._caps
        if caps.seconds and self._ticks * _TICK_SECONDS > caps.seconds:
            return f"took more than {caps.seconds:g} s"
        if caps.megabytes and self.was_slow and self.megabytes() > caps.megabytes:
            return f"needed more than {caps.megabytes:,} MB of memory"
        return None


def _command() -> list[str]:
    if getattr(sys, "frozen", False):
        return [sys.executable, "worker"]
    return [sys.executable, "-c", _BOOTSTRAP, *sys.path]
