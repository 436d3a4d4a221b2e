"""Progress on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_BAR_WIDTH = 24


class ProgressBar:
    """One line on standard error. Rich's live display would take longer a row than judging."""

    def __init__(self, label: str = "") -> None:
        self._label = label
        self._shown = sys.stderr.isatty()
        self._line = ""
        self._drawn = 0
        self._started = 0.0

    def advance(self, done: int, total: int) -> None:
        if not self._shown or not total:
            return
        # From the first result, since starting up says nothing of the pace.
        if done <= 1:
            self._started = time.monotonic()
        filled = "#" * (_BAR_WIDTH * done // total)
        count = f"{done:,}/{total:,}{self._time_left(done, total)}"
        self._line = f"{self._label} [{filled:-<{_BAR_WIDTH}}] {count}".lstrip()
        self.draw()

    def draw(self) -> None:
        if self._line:
            self._write(f"\r{self._line:<{self._drawn}}")
            self._drawn = len(self._line)

    def erase(self) -> None:
        if self._drawn:
            self._write(f"\r{' ' * self._drawn}\r")
            self._drawn = 0

    def _time_left(self, done: int, total: int) -> str:
        elapsed = time.monotonic() - self._started
        if done < 2 or elapsed < 1:
            return ""
        minutes, seconds = divmod(round(elapsed * (total - done) / (done - 1)), 60)
        return f", {minutes}:{seconds:02} left"

    def _write(self, text: str) -> None:
        print(text, end="", file=sys.stderr, flush=True)


@contextmanager
def stage_progress() -> Iterator[Callable[[str, int, int], None]]:
    """A bar for the stage under way on a terminal; elsewhere, a line as each stage starts."""
    current, bar = "", ProgressBar()

    def advance(stage: str, done: int, total: int) -> None:
        nonlocal current, bar
        if stage != current:
            bar.erase()
            current, bar = stage, ProgressBar(stage)
            if not sys.stderr.isatty():
                print(f"{stage}...", file=sys.stderr)
        bar.advance(done, total)

    try:
        yield advance
    finally:
        bar.erase()
