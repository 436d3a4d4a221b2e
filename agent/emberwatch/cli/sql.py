"""`emberwatch sql`: read-only queries, with similarity functions."""

import math
from base64 import b64encode
from typing import Annotated

import typer

from emberwatch.cli.output import JsonFlag, print_json
from emberwatch.cli.table import print_table

app = typer.Typer()


@app.command()
def sql(
    query: Annotated[str, typer.Argument(help="One SQLite statement.")],
    parameters: Annotated[
        list[str] | None,
        typer.Option("--param", "-p", metavar="NAME=TEXT", help="The value of :NAME in the query."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Query the journal and the cases, read-only.

    \b
    Main tables: pictures, incidents, alerts, sources, cases.
    A picture is a file name, or an id from pictures or cases.
      extract(picture, extractor)
      distance(picture, picture [, descriptor])
      classify(picture [, descriptor [, k]])
      json_each(knn(picture, k [, descriptor] [, ids]))
      json_each(within(picture, radius [, descriptor] [, ids]))
      json_each(knn_cases(picture, k [, descriptor]))
      json_each(within_cases(picture, radius [, descriptor]))
    json_each gives the id as `key` and the distance as `value`.
    """
    from emberwatch.query.sql import Session

    with Session() as session:
        rows = session.query(query, dict(map(_named_value, parameters or [])))
        if as_json:
            for row in rows:
                print_json({name: _json_value(value) for name, value in row.items()})
        else:
            print_table(rows)


def _named_value(parameter: str) -> tuple[str, str]:
    name, equals, value = parameter.partition("=")
    if not equals:
        raise typer.BadParameter(f"write NAME=TEXT, not {parameter!r}", param_hint="--param")
    return name.lstrip(":"), value


def _json_value(value: object) -> object:
    """JSON has neither bytes nor infinity. Bytes are spelled as sqlite-utils spells them."""
    if isinstance(value, bytes):
        return {"$base64": True, "encoded": b64encode(value).decode()}
    return None if isinstance(value, float) and math.isinf(value) else value
