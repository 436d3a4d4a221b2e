"""The agent's log, which never grows past a few megabytes."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

FILE_BYTES, OLD_FILES = 1_000_000, 4


class _Log(RotatingFileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """A full disk has its own alert, and needs no traceback for each line."""

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):
            Path(self.baseFilename).parent.mkdir(exist_ok=True)
        super().emit(record)


@contextmanager
def logging_to(home: Path, name: str = "agent") -> Iterator[None]:
    """Libraries log only their warnings: their other lines can hold addresses with passwords."""
    path = home / "logs" / f"{name}.log"
    handler = _Log(path, "a", FILE_BYTES, OLD_FILES, "utf-8", delay=True, errors="backslashreplace")
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.getLogger("emberwatch").setLevel(logging.INFO)
    logging.getLogger().addHandler(handler)
    earlier_hook, threading.excepthook = threading.excepthook, _log_crash
    try:
        yield
    finally:
        threading.excepthook = earlier_hook
        logging.getLogger().removeHandler(handler)
        with suppress(OSError):
            handler.close()


def _log_crash(crash: threading.ExceptHookArgs) -> None:
    name = crash.thread and crash.thread.name
    logging.getLogger(__name__).error("the thread %s crashed", name, exc_info=crash.exc_value)
