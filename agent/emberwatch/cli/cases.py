"""`emberwatch cases`: teach the detector with pictures of your own."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from emberwatch.cli.output import JsonFlag, print_json, printable
from emberwatch.cli.table import print_table

if TYPE_CHECKING:
    from emberwatch.cases.records import UserCase

app = typer.Typer()
cases = typer.Typer(no_args_is_help=True, help="Teach the detector with pictures of your own.")
app.add_typer(cases, name="cases")

_LABELS = "fire|smoke|clear"


@cases.command()
def add(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Pictures, and folders of them.")
    ],
    label: Annotated[str, typer.Option(metavar=_LABELS, help="What every one of them shows.")],
    note: Annotated[str, typer.Option(help="A remark to keep with them.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """Add pictures as cases. They count at once, in a running agent too.

    A picture that is already a case gets the new label. Exits with 2 if any was not added.
    """
    from emberwatch.cases.user import UserCases

    failed = False
    for path, result in UserCases().add_files(paths, label, note=note):
        if isinstance(result, Exception):
            failed = True
            print(printable(f"emberwatch: {path} was not added: {result}"), file=sys.stderr)
        else:
            _report("Added", result, as_json)
    raise typer.Exit(2 if failed else 0)


@cases.command("list")
def list_(
    label: Annotated[str | None, typer.Option(metavar=_LABELS, help="Only this label.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """List your cases, the latest last."""
    from emberwatch.cases.user import UserCases

    found = UserCases().list(label)
    if as_json:
        for case in found:
            print_json(case.as_json())
    else:
        print_table(_table_rows(found), if_empty="No cases. `emberwatch cases add` makes one.")


@cases.command()
def remove(
    names: Annotated[
        list[str],
        typer.Argument(metavar="CASE...", help="Ids, or the files that the cases were made from."),
    ],
    as_json: JsonFlag = False,
) -> None:
    """Remove cases. If one is unknown, none is removed."""
    from emberwatch.cases.user import UserCases

    own = UserCases()
    for case in own.remove(*own.ids_of(names)):
        _report("Removed", case, as_json)


@cases.command()
def export(
    file: Annotated[Path, typer.Argument(help="The ZIP file to write, such as team.zip.")],
    as_json: JsonFlag = False,
) -> None:
    """Write your cases to one file, for another computer."""
    from emberwatch.cases.archive import export_cases
    from emberwatch.cases.user import UserCases
    from emberwatch.journal.wording import counted

    count = export_cases(UserCases(), file)
    if as_json:
        print_json({"path": str(file), "cases": count})
    else:
        print(printable(f"Wrote {counted(count, 'case')} to {file}"))


@cases.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="A file written by `cases export`.")],
    as_json: JsonFlag = False,
) -> None:
    """Add the cases of an exported file. Of two labels for one picture, the later stands."""
    from emberwatch.cases.archive import import_cases
    from emberwatch.cases.user import UserCases

    done = import_cases(UserCases(), file)
    if as_json:
        print_json({"path": str(file), **vars(done)})
    else:
        print(f"{done.added:,} added, {done.relabelled:,} relabelled, {done.unchanged:,} unchanged")
        if done.outdated:
            print(f"{done.outdated:,} kept the different label that you gave them later")


def _report(verb: str, case: "UserCase", as_json: bool) -> None:
    if as_json:
        print_json(case.as_json())
    else:
        print(printable(f"{verb} {case.id}  {case.label:5}  {case.origin}"), flush=True)


def _table_rows(found: Iterable["UserCase"]) -> Iterable[dict[str, object]]:
    for case in found:
        time = f"{case.labelled.astimezone():%Y-%m-%d %H:%M}"
        yield {
            "Id": case.id,
            "Label": case.label,
            "Labelled": time,
            "From": case.origin,
            "Note": case.note,
        }
