"""`emberwatch export`."""

import re
import sys
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer

from emberwatch.cli.output import JsonFlag, print_json, printable

app = typer.Typer()


def _moment(text: str | None, whole_day: bool = False) -> float | None:
    """Only year-first dates are taken, as 03/04 is March to some and April to others."""
    if text is None:
        return None
    spelt = re.sub(r"(?<![\d.])\d(?!\d)", r"0\g<0>", text.strip().replace("/", "-"))
    try:
        moment = datetime.fromisoformat(spelt)
        is_day = len(spelt) <= len(date.min.isoformat())
        return (moment + timedelta(days=whole_day and is_day)).timestamp()
    except (ValueError, OverflowError, OSError):
        raise typer.BadParameter(f"write {text!r} like 2027-03-31 or '2027-03-31 14:05'") from None


def _period(since: str | None, until: str | None) -> tuple[float | None, float | None]:
    start, end = _moment(since), _moment(until, whole_day=True)
    if start is not None and end is not None and start >= end:
        raise typer.BadParameter("--since must be before --until")
    return start, end


@app.command()
def export(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Incidents; by default, all.")
    ] = None,
    format_name: Annotated[
        str | None,
        typer.Option(
            "--format", help="csv, geojson, kml or cap. By default --out's suffix, or csv."
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A new file; by default, standard output.")
    ] = None,
    since: Annotated[str | None, typer.Option(help="From this date or time: 2027-03-31.")] = None,
    until: Annotated[str | None, typer.Option(help="Up to this time, or this day's end.")] = None,
    pictures: Annotated[
        Path | None, typer.Option(help="Also save each one's best frames, boxed, in this folder.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace --out if it exists.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Export incidents, with time and position, as CSV, GeoJSON, KML or CAP 1.2."""
    from emberwatch.journal import exports, saving
    from emberwatch.journal.journal import Journal
    from emberwatch.journal.wording import counted

    if ids and (since or until):
        raise typer.BadParameter("give either ids or dates")
    if as_json and format_name and not out:
        raise typer.BadParameter("--json and --format both want standard output: add --out")
    period = _period(since, until)
    with Journal() as journal:
        found = [journal.incidents.get(each.strip().lower()) for each in ids or ()]
        found = found or journal.incidents.find(None, *period, limit=None)[::-1]
        if out:
            exported = exports.export(found, format_name or saving.format_of(out), journal)
            saving.save(exported.content, out, replace=force)
            print(f"{counted(len(found), 'incident')} saved in {printable(out)}", file=sys.stderr)
        elif not as_json:
            sys.stdout.buffer.write(exports.export(found, format_name or "csv", journal).content)
        for record in exports.flat_records(found, journal) if as_json else ():
            print_json(record)
        if pictures:
            saved = saving.save_frames(found, journal, pictures)
            print(f"{counted(saved, 'picture')} saved in {printable(pictures)}", file=sys.stderr)
