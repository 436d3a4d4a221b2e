"""`emberwatch test-alert`."""

from typing import Annotated

import typer

from emberwatch.cli.output import JsonFlag, print_json, printable

app = typer.Typer()


@app.command("test-alert")
def send_test_alert(
    channel: Annotated[
        list[str] | None,
        typer.Option(help="Only this one: desktop, mqtt, webhook or ntfy. May be repeated."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Send a test alert through every channel. Exits with 2 if any fails."""
    from emberwatch.alerts import drill
    from emberwatch.settings import load_settings

    errors = drill.send_test_alert(load_settings(), [name.lower() for name in channel or ()])
    for name, error in errors.items():
        if as_json:
            print_json({"channel": name, "delivered": error is None, "error": error})
        else:
            print(f"{name}: FAILED: {printable(error)}" if error else f"{name}: delivered")
    raise typer.Exit(2 if any(errors.values()) else 0)
