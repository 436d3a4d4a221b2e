"""What every command needs to print."""

import json
from collections.abc import Mapping
from typing import Annotated

import typer

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]


def print_json(record: Mapping[str, object]) -> None:
    """One line, flushed at once, since another program may be waiting on the pipe."""
    print(json.dumps(record, allow_nan=False), flush=True)


def printable(text: object) -> str:
    """A user's text with control characters spelled out, so that it cannot steer a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))
