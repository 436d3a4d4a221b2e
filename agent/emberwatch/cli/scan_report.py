"""How a scan looks: rows as they come, a progress bar under them, and a summary."""

from collections import Counter

import typer

from emberwatch.cli.output import print_json, printable
from emberwatch.cli.progress import ProgressBar
from emberwatch.journal.wording import counted
from emberwatch.verdicts import Box, Judgement, Verdict

_COLOURS = {Verdict.FIRE: "red", Verdict.SMOKE: "yellow", Verdict.UNREADABLE: "magenta"}
_ROW = "{verdict}  {score:>5}  {where:<12}  {file}"
_VERDICT_WIDTH = max(len(verdict.wording) for verdict in Verdict)
_ALARMS_REPEATED = 10
# Up to this many rows are still on the screen when the summary is printed.
_SCREENFUL = 20


class Report:
    def __init__(self, as_json: bool) -> None:
        self.counts: Counter[Verdict] = Counter()
        self._as_json = as_json
        self._alarms: list[tuple[str, Judgement]] = []
        self._large_and_clear = 0
        self._bar = ProgressBar()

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
                typer.echo(_heading())
            typer.echo(_row(path, judgement))
        self._bar.draw()

    def close(self) -> None:
        self._bar.erase()

    def tally(self) -> str:
        kinds = ", ".join(f"{self.counts[v]:,} {v.wording}" for v in Verdict if self.counts[v])
        return f"{counted(self.counts.total(), 'file')}: {kinds or 'none judged'}"

    def sum_up(self) -> None:
        if self._as_json:
            return
        if self._alarms and self.counts.total() > _SCREENFUL:
            self._repeat_alarms()
        typer.echo(f"\n{self.tally()}")
        if self._large_and_clear:
            pictures = counted(self._large_and_clear, "large picture")
            typer.echo(f"A small fire could hide in {pictures}: --thorough looks closer.")

    def _repeat_alarms(self) -> None:
        typer.echo("\nHighest scores:")
        ranked = sorted(self._alarms, key=lambda alarm: -(alarm[1].score or 0))
        for path, judgement in ranked[:_ALARMS_REPEATED]:
            typer.echo(_row(path, judgement))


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
