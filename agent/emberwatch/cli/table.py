"""Plain aligned columns, printed as the rows arrive."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice

from emberwatch.cli.output import printable

# Widths come from this many rows, so that a long result starts at once and is never held whole.
_ROWS_MEASURED = 1000
_WIDEST = 60


def print_table(rows: Iterable[Mapping[str, object]], if_empty: str = "No rows.") -> None:
    """The first row's keys are the headings. Columns of numbers are aligned to the right."""
    rest = iter(rows)
    first = list(islice(rest, _ROWS_MEASURED))
    if not first:
        print(if_empty, file=sys.stderr)
        return
    formats = [_format(name, [row[name] for row in first]) for name in first[0]]
    _print_line(first[0], formats)
    for row in chain(first, rest):
        _print_line(row.values(), formats)


def _format(heading: str, values: Sequence[object]) -> str:
    numbers = all(isinstance(value, int | float | None) for value in values)
    width = max(len(_cell(value)) for value in [heading, *values])
    return f"{'>' if numbers else '<'}{min(width, _WIDEST)}"


def _cell(value: object) -> str:
    if isinstance(value, float):
        # Unix times and coordinates keep their digits.
        return f"{value:.0f}" if abs(value) >= 1e7 else f"{value:.8g}"
    if isinstance(value, bytes):
        # The journal keeps a file name that is not valid UTF-8 as bytes.
        is_name = value.startswith(b"/") and b"\0" not in value
        return printable(os.fsdecode(value)) if is_name else f"<{len(value):,} bytes>"
    return "" if value is None else printable(value)


def _print_line(values: Iterable[object], formats: Sequence[str]) -> None:
    print("  ".join(map(format, map(_cell, values), formats)).rstrip())
