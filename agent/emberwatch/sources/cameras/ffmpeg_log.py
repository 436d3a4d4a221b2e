"""FFmpeg's messages, which quote passwords: read here for their cause, and shown to no one."""

import os
import threading
from collections import deque

CAUSES = {
    b"unauthorized": "it refused the user name or password",
    b"403 forbidden": "it refused access",
    b"404 not found": "it has no stream at this path",
    b"connection refused": "it refused the connection",
    b"resolve hostname": "its host name is not known",
    b"no route to host": "there is no route to it",
    b"network is unreachable": "the network is down",
    b"certificate": "its certificate is not trusted",
    b"timeout": "it does not answer",
    b"timed out": "it does not answer",
    b"moov atom not found": "the video is cut off: it has no index",
}

_lines: deque[bytes] = deque(maxlen=20)
_MARK = b"emberwatch: caught up\n"
_caught_up = threading.Event()


def capture() -> None:
    """Take over this process's standard output and error, for good."""
    reading, writing = os.pipe()
    os.dup2(writing, 1)
    os.dup2(writing, 2)
    threading.Thread(target=_collect, args=(reading,), daemon=True).start()


def forget() -> None:
    _lines.clear()


def complaints() -> bytes:
    """The last lines written since `forget`, in lower case."""
    # They come through a pipe and another thread, so send a mark after them and wait for it.
    _caught_up.clear()
    os.write(2, _MARK)
    _caught_up.wait(2)
    return b"".join(_lines.copy()).lower()


def cause(otherwise: str) -> str:
    text = complaints()
    return next((cause for sign, cause in CAUSES.items() if sign in text), otherwise)


def _collect(descriptor: int) -> None:
    with os.fdopen(descriptor, "rb") as pipe:
        for line in pipe:
            _lines.append(line.removesuffix(_MARK))
            if line.endswith(_MARK):
                _caught_up.set()
