"""Build the app and its installers for this system:

uv run --group packaging python packaging/build.py
"""

import argparse
import hashlib
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from builder.layout import PACKAGING, REPOSITORY, Layout

SYSTEMS = {"linux": "linux", "win32": "windows", "darwin": "macos"}
LARGEST_MB = 120


def freeze(layout: Layout) -> None:
    shutil.rmtree(layout.frozen, ignore_errors=True)
    options = ["--noconfirm", "--log-level=WARN", f"--distpath={layout.frozen}"]
    options += [f"--workpath={layout.work / 'pyinstaller'}", str(PACKAGING / "emberwatch.spec")]
    subprocess.run([sys.executable, "-m", "PyInstaller", *options], check=True)


def write_checksums(installers: list[Path], path: Path) -> None:
    """In the form that `sha256sum --check` reads."""
    digests = {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in installers}
    path.write_text("".join(f"{each}  {name}\n" for name, each in digests.items()), newline="\n")


def check_sizes(installers: list[Path]) -> None:
    sizes = {file: file.stat().st_size / 1e6 for file in installers}
    for file, megabytes in sizes.items():
        print(f"{file}  {megabytes:.1f} MB")
    # The zip cannot meet the limit, as Explorer opens only the weakest compression.
    if any(size >= LARGEST_MB for file, size in sizes.items() if file.suffix != ".zip"):
        sys.exit(f"an installer is not under {LARGEST_MB} MB")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Build the app and its installers.")
    parser.add_argument("--out", type=Path, default=REPOSITORY / "dist", help="for the installers")
    parser.add_argument("--work", type=Path, default=REPOSITORY / "build", help="for the rest")
    step = parser.add_mutually_exclusive_group()
    step.add_argument("--app-only", action="store_true", help="stop at WORK/frozen")
    step.add_argument("--pack", choices=SYSTEMS.values(), help="pack the app in WORK/frozen")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    layout = Layout(arguments.work.absolute(), arguments.out.absolute())
    system = import_module(f"builder.{arguments.pack or SYSTEMS[sys.platform]}")
    if not arguments.pack:
        freeze(layout)
        system.finish_app(layout)
    if not arguments.app_only:
        layout.out.mkdir(parents=True, exist_ok=True)
        installers = system.pack(layout)
        write_checksums(installers, layout.out / f"{system.release_name()}.sha256")
        shutil.copy(layout.notices, layout.out / f"{system.release_name()}-notices.txt")
        check_sizes(installers)


if __name__ == "__main__":
    main()
