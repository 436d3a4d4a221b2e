"""Picking a folder to watch."""

import os
from pathlib import Path

from msgspec import Struct
from starlette.responses import Response

from emberwatch.console.editing import Table, editing
from emberwatch.console.visit import BadRequest, Lane, Visit, change, show
from emberwatch.journal.wording import legible, short_name
from emberwatch.pictures.files import is_ignored
from emberwatch.settings import FolderMode
from emberwatch.watch.plan import absolute

MOST_LISTED = 500
DRIVES_ARE_UNDER = {"media", "mnt", "Volumes"}


class Adding(Struct):
    path: str
    mode: FolderMode = FolderMode.FIRE
    leaf_model: str | None = None


def folder_form(visit: Visit) -> Response:
    """A browser never tells a page where a folder is, so the agent lists them to pick from."""
    folder = _folder_at(visit.values.get("path", "~"))
    return visit.page(
        "parts/folder_form.html", folder=folder, inside=_folders_in(folder), places=_places()
    )


def add_folder(visit: Visit) -> Response:
    asked = visit.read(Adding)
    path = str(_folder_at(asked.path))
    table: Table = {"path": path, "mode": asked.mode}
    if asked.mode is FolderMode.LEAVES and asked.leaf_model:
        table["leaf_model"] = str(_whole_path(asked.leaf_model))
        visit.agent.leaf_identifier(table["leaf_model"])
    with editing(visit) as settings:
        folders = settings.setdefault("folders", [])
        if path in (absolute(each["path"], visit.agent.home) for each in folders):
            raise BadRequest("that folder is watched already")
        folders.append(table)
    return visit.done(f"Watching {short_name(path)}.")


def _whole_path(typed: str) -> Path:
    text = typed.strip().strip('"')  # Explorer's "Copy as path" adds quotes.
    if not (text.startswith("~") or Path(text).is_absolute()):
        raise BadRequest("give the whole path, from the drive or from ~")
    return Path(absolute(text, Path()))


def _folder_at(typed: str) -> Path:
    folder = _whole_path(typed)
    if not os.path.isdir(folder):  # noqa: PTH112 - Path's raises where permission is lacking.
        raise BadRequest(f"there is no folder {folder}")
    return folder


def _folders_in(folder: Path) -> list[Path]:
    """Less those whose names the settings file cannot hold."""
    try:
        with os.scandir(folder) as entries:
            names = [each.name for each in entries if not is_ignored(each.name) and each.is_dir()]
    except OSError as error:
        raise BadRequest(f"{folder} cannot be read: {error.strerror}") from None
    fit = sorted((name for name in names if name == legible(name)), key=str.casefold)
    return [folder / name for name in fit[:MOST_LISTED]]


def _places() -> dict[str, Path]:
    """The user's home, and every drive and card."""
    import psutil

    mounts = [Path(each.mountpoint) for each in psutil.disk_partitions()]
    drives = [each for each in mounts if not each.name or DRIVES_ARE_UNDER & {*each.parts}]
    named = {each.name or each.drive or "Computer": each for each in drives}
    return {"Home": Path.home()} | {name: at for name, at in named.items() if name == legible(name)}


ROUTES = [
    show("/settings/folders/new", folder_form, Lane.SLOW),
    change("/settings/folders/new", add_folder, Lane.SLOW),
]
