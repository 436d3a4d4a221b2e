"""`emberwatch autostart`."""

from typing import TYPE_CHECKING, Annotated

import typer

from emberwatch.cli.output import JsonFlag, print_json, printable

if TYPE_CHECKING:
    from emberwatch.autostart.control import Autostart

app = typer.Typer()
group = typer.Typer()
app.add_typer(group, name="autostart")

KioskFlag = Annotated[bool, typer.Option("--kiosk", help="Also show the kiosk page, full screen.")]
_HEADLESS_HELP = "Linux: use a systemd user unit, which needs no desktop."
_LINGER = "To start at boot with nobody logged in, run once: sudo loginctl enable-linger $USER"


@group.callback(invoke_without_command=True)
def autostart(context: typer.Context, json: JsonFlag = False) -> None:
    """Start watching at each login. With no command, show whether that is on."""
    if context.invoked_subcommand is None:
        status(json)


@group.command()
def on(
    kiosk: KioskFlag = False,
    headless: Annotated[bool, typer.Option("--headless", help=_HEADLESS_HELP)] = False,
    json: JsonFlag = False,
) -> None:
    """Watch the sources in the settings from each login on, under the supervisor."""
    from emberwatch.autostart import control

    current = control.enable(kiosk=kiosk, headless=headless)
    _show(current, json)
    if not json:
        print("To start now as well, run: emberwatch start")
        if current.kind.startswith("systemd"):
            print(_LINGER)


@group.command()
def off(json: JsonFlag = False) -> None:
    """No longer start at login. A running agent goes on until `emberwatch stop`."""
    from emberwatch.autostart import control

    _show(control.disable(), json)


@group.command()
def status(json: JsonFlag = False) -> None:
    """Show whether Emberwatch starts at login."""
    from emberwatch.autostart import control

    _show(control.status(), json)


def _show(current: "Autostart", json: bool) -> None:
    if json:
        print_json(current.as_json())
    elif current.enabled:
        page = ", with the kiosk page" if current.kiosk else ""
        print(printable(f"Autostart is on{page} ({current.kind}: {current.location})."))
    else:
        print(f"Autostart is off{f': {current.problem}' if current.problem else ''}.")
