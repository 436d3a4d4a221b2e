"""`emberwatch start`, `stop` and `supervise`."""

import os
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from emberwatch.cli.autostart import KioskFlag
from emberwatch.cli.output import JsonFlag, print_json, printable
from emberwatch.cli.watch import event_set_by_signals

app = typer.Typer()


@app.command()
def start(
    browser: Annotated[bool, typer.Option(help="Open the console in the web browser.")] = True,
    json: JsonFlag = False,
) -> None:
    """Watch the sources in the settings in the background, and open the console.

    This is what the menu entry runs. If an agent is already running, it opens that one's console.
    """
    from emberwatch.launcher import background, warning
    from emberwatch.launcher.browser import open_console

    # Started from the menu, it has no terminal to show an error in.
    with nullcontext() if json or sys.stderr.isatty() else warning.errors_on_desktop():
        url = background.start()
        if json:
            print_json({"console": url})
            return
        print(f"Emberwatch is running. The console is at {url}", flush=True)
        if browser:
            open_console()


@app.command()
def stop(json: JsonFlag = False) -> None:
    """Stop the agent and its supervisor, however they were started."""
    from emberwatch.launcher import background

    stopped = background.stop()
    if json:
        print_json({"stopped": stopped})
    else:
        print("Stopped: nothing is being watched." if stopped else "Emberwatch was not running.")


@app.command()
def supervise(
    home: Annotated[Path | None, typer.Option(help="Use this in place of EMBERWATCH_HOME.")] = None,
    kiosk: KioskFlag = False,
    json: JsonFlag = False,
) -> None:
    """Keep an agent running until stopped: restart one that has crashed or hung.

    This is what `start` and the login entry run.
    """
    stopping = event_set_by_signals()
    from emberwatch.launcher.browser import show_kiosk_when_ready
    from emberwatch.launcher.supervisor import Supervisor
    from emberwatch.paths import user_home

    def show(event: str, detail: str) -> None:
        if json:
            print_json({"event": event, "detail": detail})
        else:
            print(printable(f"{event}: {detail}"), flush=True)

    if home:
        os.environ["EMBERWATCH_HOME"] = str(home.absolute())
    if kiosk:
        show_kiosk_when_ready(user_home())
    Supervisor(user_home(), on_event=show).run(stopping)
