"""`emberwatch status`."""

from typing import TYPE_CHECKING

import typer

from emberwatch.cli.output import JsonFlag, print_json, printable

if TYPE_CHECKING:
    from emberwatch.watch.status import Status

app = typer.Typer()


@app.command()
def status(json: JsonFlag = False) -> None:
    """Show whether the agent is watching, and each source's state.

    Exits with 0 if all is well, and with 2 if the agent is not running or anything is wrong with
    it, a source or an alert channel.
    """
    from emberwatch.watch.status import read_status

    current = read_status()
    if json:
        print_json(current.as_json())
    else:
        print("\n".join(map(printable, _lines(current))))
    raise typer.Exit(current.exit_code)


def _lines(current: "Status") -> list[str]:
    rows = [(s.state, s.name, s.detail or _last_picture(s.last_picture)) for s in current.sources]
    rows += [
        ("failing", channel.name, f"{channel.error}; alerts waiting: {channel.waiting}")
        for channel in current.channels
        if channel.error
    ]
    state_width, name_width = (max((len(row[i]) for row in rows), default=0) for i in (0, 1))
    table = [f"  {state:{state_width}}  {name:{name_width}}  {note}" for state, name, note in rows]
    return [f"Emberwatch: {current.summary}", *table]


def _last_picture(when: float | None) -> str:
    from emberwatch.journal.wording import ago

    return "no picture yet" if when is None else f"last picture {ago(when)}"
