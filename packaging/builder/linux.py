"""A .deb and a portable archive."""

import platform
import re
import shutil
import subprocess
from pathlib import Path

from PIL import Image

from builder.layout import FILES, NOTICES, Layout
from emberwatch import __version__

ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
CONTROL = """Package: emberwatch
Version: {version}
Architecture: {architecture}
Maintainer: Emberwatch maintainers
Installed-Size: {kilobytes}
Depends: libc6 (>= {glibc}), libgcc-s1, libstdc++6, zlib1g
Suggests: notification-daemon, pulseaudio-utils | pipewire-bin | alsa-utils
Section: utils
Priority: optional
Description: offline fire and smoke watch for folders and cameras
 Watches upload folders and cameras, and raises a desktop notification when a
 picture shows fire or smoke. It needs no network.
"""


def release_name() -> str:
    return f"emberwatch-{__version__}-linux-{platform.machine()}"


def finish_app(layout: Layout) -> None:
    """Only a Python compiled with debug data is stripped: that can break a patched library."""
    inner = layout.app / "_internal"
    own = [*inner.glob("libpython*"), *inner.glob("**/lib-dynload/*.so")]
    for library in own:
        if b".debug_info" in library.read_bytes():
            subprocess.run(["strip", "--strip-unneeded", library], check=True)
    layout.add_papers(layout.app)


def pack(layout: Layout) -> list[Path]:
    root = _installed_tree(layout)
    glibc = oldest_glibc(layout.app)
    print(f"It needs glibc {glibc} or later.")
    return [_deb(root, glibc, layout.out), _portable_archive(root / "opt", layout.out)]


def oldest_glibc(app: Path) -> str:
    """The newest version of a glibc symbol that any bundled file asks for."""
    binaries = [app / "emberwatch", *app.rglob("*.so"), *app.rglob("*.so.*")]
    headers = subprocess.check_output(["objdump", "--private-headers", *binaries], text=True)
    return f"2.{max(map(int, re.findall(r'GLIBC_2[.]([0-9]+)', headers)))}"


def _installed_tree(layout: Layout) -> Path:
    root = layout.empty_folder("deb")
    shutil.copytree(layout.app, root / "opt/emberwatch", symlinks=True)
    _place(root, "usr/bin/emberwatch").symlink_to("/opt/emberwatch/emberwatch")
    _place(root, "usr/share/doc/emberwatch/copyright").symlink_to(f"/opt/emberwatch/{NOTICES}")
    menu_entry = _place(root, "usr/share/applications/emberwatch.desktop")
    shutil.copy(FILES / menu_entry.name, menu_entry)
    for side in (48, 256):
        icon = _place(root, f"usr/share/icons/hicolor/{side}x{side}/apps/emberwatch.png")
        Image.open(FILES / "icon.png").resize((side, side), Image.Resampling.LANCZOS).save(icon)
    return root


def _place(root: Path, name: str) -> Path:
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    return root / name


def _deb(root: Path, glibc: str, out: Path) -> Path:
    architecture = ARCHITECTURES[platform.machine()]
    kilobytes = sum(file.lstat().st_size for file in root.rglob("*")) // 1024
    facts = {"version": __version__, "architecture": architecture, "kilobytes": kilobytes}
    _place(root, "DEBIAN/control").write_text(CONTROL.format(**facts, glibc=glibc))
    # Whatever the builder's umask.
    subprocess.run(["chmod", "-R", "u+w,go-w,a+rX", root], check=True)
    deb = out / f"emberwatch_{__version__}_{architecture}.deb"
    command = ["dpkg-deb", "--root-owner-group", "-Zxz", "--build", str(root), str(deb)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return deb


def _portable_archive(parent: Path, out: Path) -> Path:
    archive = out / f"{release_name()}.tar.xz"
    options = ["--owner=0", "--group=0", "--sort=name", "--use-compress-program=xz -T0"]
    subprocess.run(["tar", *options, "-C", parent, "-cf", archive, "emberwatch"], check=True)
    return archive
