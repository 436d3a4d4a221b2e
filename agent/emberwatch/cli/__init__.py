"""The `emberwatch` command. Its modules import heavy libraries only inside their commands."""

import os
import sys
import traceback
from importlib import import_module

import typer

from emberwatch import __version__
from emberwatch.cli import terminal
from emberwatch.errors import EmberwatchError

COMMAND_MODULES = (
    "watch",
    "launcher",
    "scan",
    "status",
    "incidents",
    "test_alert",
    "cases",
    "export",
    "describe",
    "similar",
    "sql",
    "evaluate",
    "leaf",
    "autostart",
    "doctor",
)


def build_app() -> typer.Typer:
    """The command tree, with plain help, which prints far sooner than rich's."""
    app = typer.Typer(
        name="emberwatch",
        help="Watch folders and cameras for fire and smoke, offline.",
        epilog="`emberwatch --version` prints the release.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for name in COMMAND_MODULES:
        app.add_typer(import_module(f"{__name__}.{name}").app)
    return app


def main() -> None:
    """Run a command. Every failure exits with 2, because 1 means that fire was found."""
    terminal.prepare_output()
    # Our matrix products are small: more BLAS threads only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        _run(terminal.arguments())
    except EmberwatchError as error:
        print(f"emberwatch: {error}", file=sys.stderr)
        sys.exit(2)
    except Exception:
        traceback.print_exc()
        sys.exit(2)


def _run(arguments: list[str]) -> None:
    if arguments == ["--version"]:
        print(f"emberwatch {__version__}")
        return
    try:
        build_app()(arguments, prog_name="emberwatch", windows_expand_args=False)
    except SystemExit as end:
        # Typer's own statuses: 1 for a closed pipe or a stray EOFError, and 130 for Ctrl+C.
        if isinstance(end.__context__, BrokenPipeError | typer.Abort) or end.code == 130:
            sys.exit(2)
        raise
