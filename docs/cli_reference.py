"""Writes docs/cli.md from the commands' own help: `uv run python docs/cli_reference.py`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from emberwatch.cli import build_app

PAGE = Path(__file__).with_name("cli.md")
PREFACE = """\
# Command line

With `--json`, standard output carries JSON Lines and nothing else; progress and logs go to standard
error. A failure exits with 2. `EMBERWATCH_HOME` names another folder for your settings and data.

<!-- Written by docs/cli_reference.py from each command's help. -->
"""


def commands(command: Any = None, context: Any = None) -> Iterator[tuple[Any, Any]]:
    """Each visible command and group, with the context in which its help is formatted."""
    command = command or typer.main.get_command(build_app())
    context = command.context_class(command, context, command.name, terminal_width=100)
    yield command, context
    for child in getattr(command, "commands", {}).values():
        if not child.hidden:
            yield from commands(child, context)


def reference() -> str:
    sections = (
        f"\n## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
        for command, context in commands()
    )
    return PREFACE + "".join(sections)


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8", newline="\n")
