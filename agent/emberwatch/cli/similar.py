"""`emberwatch similar`: the pictures most like a given one."""

import math
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from emberwatch.cli.output import JsonFlag, print_json
from emberwatch.cli.table import print_table

if TYPE_CHECKING:
    from emberwatch.query.similar import Similar

app = typer.Typer()

_KINDS = {"shipped": "shipped case", "case": "your case", "journal": "journal"}


@app.command()
def similar(
    picture: Annotated[str, typer.Argument(help="A file, or the id of a journal picture or case.")],
    k: Annotated[
        int | None,
        typer.Option("-k", min=1, help="How many. Default: 10, or all within --radius."),
    ] = None,
    radius: Annotated[float | None, typer.Option(help="None further away than this.")] = None,
    among: Annotated[
        Literal["all", "cases", "journal", "own"],
        typer.Option(case_sensitive=False, help="Where to look: own is all but the shipped cases."),
    ] = "all",
    descriptor: Annotated[
        str | None,
        typer.Option(help="Compare by this descriptor, such as CS/JF or '0.7*CS/JF + 0.3*SC/CB'."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Find the pictures most like one, among the cases and all that the agent has seen."""
    from emberwatch.query.similar import USUAL_COUNT, similar

    if radius is None:
        k, radius = k or USUAL_COUNT, math.inf
    found = similar(picture, k, among, radius, descriptor=descriptor)
    if as_json:
        for each in found:
            print_json(each.as_json())
    else:
        print_table(map(_table_row, found), if_empty="Nothing is near enough.")


def _table_row(found: "Similar") -> dict[str, object]:
    return {
        "Distance": f"{found.distance:8.{3 if abs(found.distance) < 1000 else 0}f}",
        "Label": found.label,
        "Kind": _KINDS[found.kind],
        "Id": str(found.case or found.picture),
        "From": found.path or found.source,
    }
