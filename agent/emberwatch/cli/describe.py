"""`emberwatch describe`: a picture's feature vector."""

import sys
from typing import Annotated

import typer

from emberwatch.cli.output import JsonFlag, print_json, printable

app = typer.Typer()


@app.command()
def describe(
    pictures: Annotated[
        list[str], typer.Argument(metavar="PICTURE...", help="Pictures, and folders of them.")
    ],
    extractors: Annotated[
        list[str] | None,
        typer.Option(
            "--extractor",
            "-e",
            help="CS, SC, CL, EH, CT, TB, EM, PHOG or HAAR; may be repeated. Default: CS.",
        ),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Print the feature vectors of pictures: MPEG-7's values, at the picture's full size.

    Exits with 2 if a picture could not be described.
    """
    from emberwatch.descriptors.describing import describe_files

    failed = False
    for path, extractor, vector, error in describe_files(pictures, extractors or ["CS"]):
        values = None if vector is None else vector.tolist()
        failed |= values is None
        if as_json:
            print_json({"path": path, "extractor": extractor, "vector": values, "error": error})
        elif values is None:
            print(printable(f"{path}: no {extractor}: {error}"), file=sys.stderr)
        else:
            print(f"{printable(path)} {extractor}:", *(f"{value:g}" for value in values))
    raise typer.Exit(2 if failed else 0)
