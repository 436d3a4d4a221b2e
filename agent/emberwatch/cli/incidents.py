"""`emberwatch incidents`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from emberwatch.cli.output import JsonFlag, print_json, printable

if TYPE_CHECKING:
    from emberwatch.journal.journal import Journal
    from emberwatch.journal.records import Incident

app = typer.Typer()
incidents = typer.Typer(name="incidents")
app.add_typer(incidents)


def _tidy(incident: str) -> str:
    return incident.strip().lower()


Id = Annotated[str, typer.Argument(metavar="ID", help="The incident's id.", parser=_tidy)]


@incidents.callback(invoke_without_command=True)
def list_incidents(
    context: typer.Context,
    active: Annotated[bool, typer.Option("--active", help="Only those not ended.")] = False,
    limit: Annotated[int, typer.Option(min=1, help="At most this many ended ones.")] = 20,
    as_json: JsonFlag = False,
) -> None:
    """List incidents, most pressing first, or act on one."""
    from emberwatch.journal.records import IncidentState

    if context.invoked_subcommand:
        # So that --json may also stand before the subcommand.
        context.default_map = {context.invoked_subcommand: {"as_json": as_json}}
        return
    with _journal() as journal:
        ended = [] if active else journal.incidents.find([IncidentState.ENDED], limit=limit)
        _print(journal.incidents.active(limit=None) + ended, as_json)


@incidents.command()
def show(incident: Id, as_json: JsonFlag = False) -> None:
    """Show an incident with its best pictures and its alerts."""
    from emberwatch.journal.wording import spoken_time

    with _journal() as journal:
        found = journal.incidents.get(incident)
        pictures, alerts = journal.incidents.pictures(incident), journal.outbox.alerts(incident)
    if as_json:
        best = [{"picture": p.id, "path": p.path, "score": p.score, "box": p.box} for p in pictures]
        print_json(found.as_json() | {"best": best, "alerts": [a.as_json() for a in alerts]})
        return
    _print([found], as_json)
    print("\nBest pictures")
    for picture in pictures:
        name = printable(picture.path or "camera frame")
        print(f"  {spoken_time(picture.seen)}  {picture.verdict:5}  {picture.score:.2f}  {name}")
    print(
        "\nAlerts" if alerts else "\nIt was part of a backlog's summary, with no alert of its own."
    )
    for alert in reversed(alerts):
        print(f"  {spoken_time(alert.time)}  {printable(alert.title)}")


@incidents.command()
def ack(
    ids: Annotated[list[str] | None, typer.Argument(metavar="ID...", help="Their ids.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every open incident.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Acknowledge incidents: reminders stop, unless one gets worse."""
    from emberwatch.journal.records import IncidentState

    if bool(ids) == every:
        raise typer.BadParameter("give either ids or --all")
    with _journal() as journal:
        opened = journal.incidents.find([IncidentState.OPEN], limit=None) if every else []
        chosen = [_tidy(each) for each in ids or ()] or [each.id for each in opened]
        if chosen:
            journal.actions.acknowledge(*chosen)
        _print([journal.incidents.get(each) for each in chosen], as_json)


@incidents.command()
def snooze(
    incident: Id,
    minutes: Annotated[float, typer.Option(help="How long; at most a day.")] = 15,
    as_json: JsonFlag = False,
) -> None:
    """Silence an incident for a while, unless it gets worse."""
    with _journal() as journal:
        journal.actions.snooze(incident, minutes)
        _print([journal.incidents.get(incident)], as_json)


@incidents.command()
def confirm(incident: Id, as_json: JsonFlag = False) -> None:
    """Mark an incident as real. Its best picture becomes a case."""
    with _journal() as journal:
        journal.actions.confirm(incident)
        _print([journal.incidents.get(incident)], as_json)


@incidents.command()
def false_alarm(incident: Id, as_json: JsonFlag = False) -> None:
    """End an incident as a false alarm. Its best picture becomes a `clear` case."""
    with _journal() as journal:
        journal.actions.false_alarm(incident)
        _print([journal.incidents.get(incident)], as_json)


@incidents.command()
def end(incident: Id, as_json: JsonFlag = False) -> None:
    """End an incident: anything seen from now on is a new one."""
    with _journal() as journal:
        journal.actions.end(incident)
        _print([journal.incidents.get(incident)], as_json)


@incidents.command()
def undo(as_json: JsonFlag = False) -> None:
    """Take back the latest action. Any case that it added is removed."""
    with _journal() as journal:
        restored = [journal.incidents.get(each) for each in journal.actions.undo()]
    _print(restored, as_json, otherwise="A picture's label was taken back.")


def _journal() -> Journal:
    from emberwatch.journal.journal import Journal

    return Journal()


def _print(found: Sequence[Incident], as_json: bool, otherwise: str = "No incidents.") -> None:
    if as_json:
        for incident in found:
            print_json(incident.as_json())
    elif found:
        print(f"{'ID':10}  {'OPENED':19}  WHAT   SCORE  {'STATE':23}  SOURCE")
        print("\n".join(map(_line, found)))
    else:
        print(otherwise)


def _line(incident: Incident) -> str:
    from emberwatch.journal.wording import local_time, spoken_time

    state = ", ".join(filter(None, (incident.state, incident.outcome)))
    if incident.snoozed_until:
        state = f"snoozed until {local_time(incident.snoozed_until):%H:%M}"
    elif incident.ended and not incident.acknowledged:
        state = "ended, unacknowledged"
    place = f"  ({incident.place[0]:.5f}, {incident.place[1]:.5f})" if incident.place else ""
    return (
        f"{incident.id}  {spoken_time(incident.opened)}  {incident.verdict:5}"
        f"  {incident.score:5.2f}  {state:23}  {printable(incident.source)}{place}"
    )
