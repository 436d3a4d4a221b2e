"""`emberwatch watch`."""

import signal
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from typing import Annotated, Any

import typer

from emberwatch.cli.output import JsonFlag, print_json, printable
from emberwatch.verdicts import Verdict

app = typer.Typer()

Event = Mapping[str, Any]

_SOURCES_HELP = (
    "A folder, camera:0, an rtsp:// or http(s):// address, or a video file to play as a camera. "
    "The sources in the settings are watched too."
)
_COLOURS = {"ALERT": "red", "fire": "red", "smoke": "yellow", "PROBLEM": "yellow"}


@app.command()
def watch(
    sources: Annotated[list[str] | None, typer.Argument(help=_SOURCES_HELP)] = None,
    browser: Annotated[
        bool, typer.Option(help="With no source at all, open the console to pick some.")
    ] = True,
    json: JsonFlag = False,
) -> None:
    """Watch folders and cameras, and raise an alert on fire or smoke, until stopped."""
    stopping = event_set_by_signals()
    from emberwatch.alerts.macos import wait_on_main_thread
    from emberwatch.console.server import Console
    from emberwatch.console.tickets import single_use_url
    from emberwatch.watch.agent import Agent
    from emberwatch.watch.machine import share_one_heap
    from emberwatch.watch.presence import StopRequest

    def link(path: str = "/") -> str:
        # From the console itself: a full disk may have kept its address out of the file.
        return single_use_url(console.address, path)

    def incident_link(incident: str) -> str:
        return link(f"/incidents/{incident}")

    share_one_heap()
    show = _despite_closed_output(_print_for_programs if json else _print_for_people)
    with (
        Agent(sources or (), on_event=show, incident_url=incident_link) as agent,
        ExitStack() as stack,
    ):
        request = StopRequest(agent.home)
        console = Console(agent)
        stack.callback(console.stop)
        url = console.start()
        agent.start(url)
        if browser and not json and not agent.snapshot().sources:
            _open_in_browser(link)
        # Windows runs a signal's handler only between waits.
        while not (wait_on_main_thread(stopping, 1) or request.is_made):
            pass


def event_set_by_signals() -> threading.Event:
    stopping = threading.Event()

    def on_signal(*_: object) -> None:
        # Not here: the main thread may have been interrupted while it held the event's lock.
        threading.Thread(target=stopping.set).start()

    for name in ("SIGINT", "SIGTERM", "SIGBREAK"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), on_signal)
    return stopping


def _open_in_browser(link: Callable[[], str]) -> None:
    import webbrowser

    # Some browsers do not return until they are closed.
    threading.Thread(target=lambda: webbrowser.open(link()), daemon=True).start()


def _despite_closed_output(show: Callable[[Event], None]) -> Callable[[Event], None]:
    """A closed pipe or terminal is no reason to stop watching."""

    def guarded(event: Event) -> None:
        with suppress(OSError):
            show(event)

    return guarded


def _print_for_programs(event: Event) -> None:
    if event["event"] == "delivery":
        _print_for_people(event, err=True)
    else:
        print_json(event)


def _print_for_people(event: Event, err: bool = False) -> None:
    word, text = _describe(event)
    styled = typer.style(f"{word:13}", fg=_COLOURS.get(word), bold=word.isupper())
    typer.echo(f"{event['time'][11:19]}  {styled}  {printable(text)}", err=err)


def _describe(event: Event) -> tuple[str, str]:
    match event["event"]:
        case "ready":
            hint = "" if event["sources"] else " (no source yet: pick some there)"
            return "ready", f"The console is at {event['console']}{hint}"
        case "alert":
            return "ALERT", _joined(event["title"], event["detail"])
        case "delivery" if event["error"]:
            return "PROBLEM", _joined(f"alerts are not reaching {event['source']}", event["error"])
        case "delivery":
            return "ok", f"alerts reach {event['source']} again"
        case "health" if event["state"] in ("ok", "ended"):
            return event["state"], _joined(event["source"], event["detail"])
        case "health":
            return "PROBLEM", _joined(f"{event['source']}: {event['state']}", event["detail"])
    return _describe_picture(event)


def _describe_picture(event: Event) -> tuple[str, str]:
    name = event["path"] or event["source"]
    if event["verdict"] == "leaf":
        best = event["ranking"][0]
        guess = f"{best['species']}, {best['probability']:.0%}"
        return "leaf", _joined(name, guess, event["doubt"])
    score = None if event["score"] is None else f"score {event['score']:.2f}"
    return Verdict(event["verdict"]).wording, _joined(name, score, event["error"])


def _joined(*parts: str | None) -> str:
    return "  -  ".join(filter(None, parts))
