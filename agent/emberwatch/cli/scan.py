"""`emberwatch scan`: judge files and folders once."""

import errno
import os
import sys
from collections import Counter
from contextlib import closing
from typing import Annotated

import typer

from emberwatch.cli.output import JsonFlag
from emberwatch.errors import EmberwatchError
from emberwatch.verdicts import Sensitivity, Verdict

app = typer.Typer()


@app.command()
def scan(
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH", help="Pictures, videos and folders of them.")
    ],
    thorough: Annotated[
        bool,
        typer.Option(
            "--thorough", help="Also look at large pictures tile by tile, for small fires."
        ),
    ] = False,
    sensitivity: Annotated[
        Sensitivity | None,
        typer.Option(
            case_sensitive=False,
            help="Higher misses less and raises more false alarms. Default: as in the settings.",
        ),
    ] = None,
    descriptor: Annotated[
        str | None,
        typer.Option(help="Judge by this descriptor, such as CS/JF or '0.7*CS/JF + 0.3*SC/CB'."),
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Files judged at once. Default: one per core.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Look for fire and smoke in pictures and videos. Nothing is stored.

    Exits with 1 if fire or smoke is found, with 0 if all were judged and nothing was found, and
    with 2 otherwise.
    """
    from emberwatch import scanning
    from emberwatch.cli.scan_report import Report

    report = Report(as_json)
    results = scanning.scan(
        paths,
        descriptor=descriptor,
        sensitivity=sensitivity or _sensitivity_in_settings(),
        thorough=thorough,
        jobs=jobs,
        on_progress=report.advance,
    )
    try:
        with closing(results), closing(report):
            for path, judgement in results:
                report.add(path, judgement)
        if not report.counts:
            raise EmberwatchError("no pictures or videos were found there")
        report.sum_up()
    except (KeyboardInterrupt, OSError) as cause:
        # Windows calls a closed pipe an invalid argument.
        if isinstance(cause, OSError) and cause.errno not in (errno.EPIPE, errno.EINVAL):
            raise
        # Typer's own status for a closed pipe is 1, which here means fire.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(cause, KeyboardInterrupt):
            print(f"\nemberwatch: stopped before the end, at {report.tally()}", file=sys.stderr)
        raise typer.Exit(_exit_code(report.counts) or 2) from None
    raise typer.Exit(_exit_code(report.counts))


def _sensitivity_in_settings() -> Sensitivity:
    from emberwatch.settings import load_settings

    return load_settings().sensitivity


def _exit_code(counts: Counter[Verdict]) -> int:
    if any(verdict.alarms for verdict in counts):
        return 1
    return 2 if counts[Verdict.UNREADABLE] else 0
