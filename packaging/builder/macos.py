"""Emberwatch.app in a disk image."""

import platform
import subprocess
from pathlib import Path

from builder.layout import Layout
from emberwatch import __version__


def release_name() -> str:
    return f"emberwatch-{__version__}-macos-{platform.machine()}"


def finish_app(layout: Layout) -> None:
    """PyInstaller signs it ad hoc, and only warns if that fails. Unsigned, it cannot notify."""
    bundle = layout.frozen / "Emberwatch.app"
    subprocess.run(["codesign", "--verify", "--deep", "--strict", bundle], check=True)


def pack(layout: Layout) -> list[Path]:
    volume, image = layout.empty_folder("dmg"), layout.out / f"{release_name()}.dmg"
    bundle = layout.frozen / "Emberwatch.app"
    subprocess.run(["ditto", bundle, volume / bundle.name], check=True)
    (volume / "Applications").symlink_to("/Applications")
    layout.add_papers(volume)
    options = ["-volname", "Emberwatch", "-fs", "HFS+", "-format", "ULMO", "-ov"]
    subprocess.run(["hdiutil", "create", *options, "-srcfolder", volume, image], check=True)
    return [image]
