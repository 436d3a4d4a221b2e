"""Where the user's files and the shipped files are."""

import os
from pathlib import Path

from platformdirs import user_data_path


def user_home() -> Path:
    """The folder for the user's settings and data. It may not exist yet."""
    override = os.environ.get("EMBERWATCH_HOME")
    if override:
        return Path(override).expanduser().absolute()
    return user_data_path("emberwatch", appauthor=False)


def shipped_file(name: str) -> Path:
    """A model or case base: inside the package when installed, else in the checkout."""
    package = Path(__file__).resolve().parent
    installed = package / "shipped"
    return (installed if installed.is_dir() else package.parents[1] / "models" / "shipped") / name
