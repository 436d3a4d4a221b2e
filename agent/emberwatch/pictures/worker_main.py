"""The child's side of a `Worker`: answer pickled calls until the parent closes the pipe."""

import faulthandler
import os
import pickle
import signal
import traceback
from collections.abc import Callable
from typing import Any, BinaryIO

from emberwatch.errors import EmberwatchError

# How long past its limit a hung call lasts if the parent has died and cannot end it.
_ORPHAN_GRACE_SECONDS = 10


def serve() -> None:
    # Ctrl+C reaches the whole process group, and the parent decides what it means.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests, replies = _private_pipes()
    while requests.peek(1):
        _answer(requests, replies)


def _private_pipes() -> tuple[Any, BinaryIO]:
    """Standard input and output, moved to where no library's chatter can reach them."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    return pipes


def _answer(requests: BinaryIO, replies: BinaryIO) -> None:
    function, arguments, seconds = pickle.load(requests)
    if seconds:
        faulthandler.dump_traceback_later(seconds + _ORPHAN_GRACE_SECONDS, exit=True, file=1)
    pickle.dump(_outcome(function, arguments), replies, pickle.HIGHEST_PROTOCOL)
    replies.flush()
    faulthandler.cancel_dump_traceback_later()


def _outcome(
    function: Callable[..., object], arguments: tuple[object, ...]
) -> tuple[object, Exception | None]:
    try:
        return function(*arguments), None
    except EmberwatchError as error:
        return None, _portable(error)
    except Exception as error:
        failure = RuntimeError(f"{type(error).__name__}: {error}")
        failure.add_note(traceback.format_exc())
        return None, failure


def _portable(error: EmberwatchError) -> EmberwatchError:
    """An exception whose constructor builds its message does not survive pickling."""
    try:
        survives = str(pickle.loads(pickle.dumps(error))) == str(error)
    except Exception:
        survives = False
    return error if survives else EmberwatchError(str(error))
