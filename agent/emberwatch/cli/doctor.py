"""`emberwatch doctor`."""

from typing import TYPE_CHECKING

import typer

from emberwatch.cli.output import JsonFlag, print_json, printable

if TYPE_CHECKING:
    from emberwatch.doctor.finding import Finding

app = typer.Typer()

_MARKS = {"ok": ("ok", "green"), "warning": ("warning", "yellow"), "failed": ("FAILED", "red")}


@app.command()
def doctor(json: JsonFlag = False) -> None:
    """Check the models, databases, sources, notifications, sound and disk, and say how to fix them.

    The report is safe to share: it holds no path, address, name or password, and sources go by
    their number in the settings. Exits with 2 if a check failed, else with 0.
    """
    from emberwatch.doctor.examination import examine
    from emberwatch.doctor.finding import Outcome

    failures = 0
    for finding in examine():
        failures += finding.outcome is Outcome.FAILED
        if json:
            print_json(finding.as_json())
        else:
            _print(finding)
    raise typer.Exit(2 if failures else 0)


def _print(finding: "Finding") -> None:
    word, colour = _MARKS[finding.outcome]
    mark = typer.style(f"{word:7}", fg=colour)
    typer.echo(f"{mark}  {finding.check:14} {printable(finding.detail)}")
    if finding.fix:
        typer.echo(f"{'':24}Fix: {finding.fix}")
