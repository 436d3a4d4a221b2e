"""How a scan looks: rows as they come, a progress bar under them, and a summary."""

import sys
import time
from collections import Counter

import typer

from emberwatch.cli.output import print_json, printable
from emberwatch.verdicts import Box, Judgement, Verdict

_COLOURS = {Verdict.FIRE: "red", Verdict.SMOKE: "yellow", Verdict.UNREADABLE: "magenta"}
_ROW = "{verdict}  {score:>5}  {where:<12}  {file}"
_VERDICT_WIDTH = max(len(verdict.wording) for verdict in Verdict)
_ALARMS_REPEATED = 10
# Up to this many rows are still on the screen when the summary is printed.
_SCREENFUL = 20
_BAR_WIDTH = 24


class Report:
    def __init__(self, as_json: bool) -> None:
        self.counts: Counter[Verdict] = Counter()
        self._as_json = as_json
        self._alarms: list[tuple[str, Judgement]] = []
        self._large_and_clear = 0
        self._bar = _ProgressBar()

    def advance(self, done: int, total: int) -> None:
        self._bar.advance(done, total)

    def add(self, path: str, judgement: Judgement) -> None:
        self.counts[judgement.verdict] += 1
        self._large_and_clear += judgement.wants_second_look
        if judgement.verdict.alarms:
            self._alarms.append((path, judgement))
        self._bar.erase()
        if self._as_json:
            print_json({"path": path, **judgement.as_json()})
        else:
            if self.counts.total() == 1:
                _echo(_heading())
            _echo(_row(path, judgement))
        self._bar.draw()

    def close(self) -> None:
        self._bar.erase()

    def tally(self) -> str:
        kinds = ", ".join(f"{self.counts[v]:,} {v.wording}" for v in Verdict if self.counts[v])
        return f"{_counted(self.counts.total(), 'file')}: {kinds or 'none judged'}"

    def sum_up(self) -> None:
        if self._as_json:
            return
        if self._alarms and self.counts.total() > _SCREENFUL:
            self._repeat_alarms()
        _echo(f"\n{self.tally()}")
        if self._large_and_clear:
            pictures = _counted(self._large_and_clear, "large picture")
            _echo(f"A small fire could hide in {pictures}: --thorough looks closer.")

    def _repeat_alarms(self) -> None:
        _echo("\nHighest scores:")
        ranked = sorted(self._alarms, key=lambda alarm: -(alarm[1].score or 0))
        for path, judgement in ranked[:_ALARMS_REPEATED]:
            _echo(_row(path, judgement))


class _ProgressBar:
    """One line on standard error. Rich's live display would take longer a row than judging."""

    def __init__(self) -> None:
        self._shown = sys.stderr is not None and sys.stderr.isatty()
        self._line = ""
        self._drawn = 0
        self._started = 0.0

    def advance(self, done: int, total: int) -> None:
        if not self._shown or total < 2:
            return
        # From the first result, since loading the detector says nothing of the pace.
        if done <= 1:
            self._started = time.monotonic()
        filled = "#" * (_BAR_WIDTH * done // total)
        self._line = f"[{filled:-<{_BAR_WIDTH}}] {done:,}/{total:,}{self._time_left(done, total)}"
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


def _heading() -> str:
    verdict = "Verdict".ljust(_VERDICT_WIDTH)
    return typer.style(
        _ROW.format(verdict=verdict, score="Score", where="Where", file="File"), bold=True
    )


def _row(path: str, judgement: Judgement) -> str:
    verdict = judgement.verdict
    wording = verdict.wording.upper() if verdict.alarms else verdict.wording
    return _ROW.format(
        verdict=typer.style(wording.ljust(_VERDICT_WIDTH), _COLOURS.get(verdict)),
        score="" if judgement.score is None else f"{judgement.score:.2f}",
        where=_where(judgement.box) if judgement.box and verdict.alarms else "",
        file=printable(f"{path}: {judgement.error}" if judgement.error else path),
    )


def _where(box: Box) -> str:
    """The ninth of the picture that holds the box's centre."""
    across, down = (min(int(3 * fraction), 2) for fraction in box.centre)
    return f"{('top', '', 'bottom')[down]} {('left', '', 'right')[across]}".strip() or "centre"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _echo(line: str) -> None:
    """A name that the terminal's encoding lacks is spelled out, and does not end the scan."""
    encoding = sys.stdout.encoding
    typer.echo(line.encode(encoding, "backslashreplace").decode(encoding))
