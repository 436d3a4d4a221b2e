"""How to run this very installation again."""

import sys
from pathlib import Path

# Windows gives a console window to any program that is not marked as windowed.
_WINDOWED = {"emberwatch.exe": "emberwatch-desktop.exe", "python.exe": "pythonw.exe"}


def is_frozen() -> bool:
    """Whether this is the app from an installer, and not the Python package."""
    return getattr(sys, "frozen", False)


def own_command(*arguments: str) -> list[str]:
    """`emberwatch` with these arguments, to be run with no terminal."""
    program = Path(sys.executable)
    windowed = program.with_name(_WINDOWED.get(program.name.lower(), program.name))
    # -P keeps a file in the working folder from passing for a module.
    module = [] if is_frozen() else ["-P", "-m", "emberwatch"]
    return [str(windowed if windowed.exists() else program), *module, *arguments]
