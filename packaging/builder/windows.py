"""A per-user installer and a portable zip. Packing also works on Linux, with its makensis."""

import os
import shutil
import subprocess
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from PIL import Image

from builder.layout import FILES, Layout
from emberwatch import __version__


def release_name() -> str:
    return f"emberwatch-{__version__}-windows-x64"


def finish_app(layout: Layout) -> None:
    layout.add_papers(layout.app)


def pack(layout: Layout) -> list[Path]:
    return [_portable_zip(layout), _installer(layout)]


def _portable_zip(layout: Layout) -> Path:
    """Deflate is the only method that Explorer opens on every Windows."""
    path = layout.out / f"{release_name()}-portable.zip"
    with ZipFile(path, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in sorted(filter(Path.is_file, layout.app.rglob("*"))):
            archive.write(file, file.relative_to(layout.frozen))
    return path


def _installer(layout: Layout) -> Path:
    installer, icon = layout.out / f"{release_name()}-setup.exe", layout.work / "emberwatch.ico"
    Image.open(FILES / "icon.png").save(icon)
    values = {"VERSION": __version__, "APP": layout.app, "ICON": icon, "OUT": installer}
    definitions = [f"-D{name}={value}" for name, value in values.items()]
    subprocess.run([_makensis(), "-V2", *definitions, str(FILES / "installer.nsi")], check=True)
    return installer


def _makensis() -> str:
    usual = os.path.expandvars(r"%ProgramFiles(x86)%\NSIS\makensis.exe")
    if found := shutil.which("makensis") or shutil.which(usual):
        return found
    raise SystemExit("makensis was not found: install NSIS")
