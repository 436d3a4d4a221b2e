"""Use the Windows zip, then install, upgrade and uninstall. For a machine without Emberwatch:

python packaging/checks/windows.py SAMPLES DIST
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import smoke
from smoke import PATIENCE_SECONDS, Installed, eventually

FOLDER = Path(os.path.expandvars(r"%LOCALAPPDATA%\Programs\Emberwatch"))
MENU = Path(os.path.expandvars(r"%APPDATA%\Microsoft\Windows\Start Menu\Programs\Emberwatch"))


def run_silently(installer: Path, app: Installed) -> None:
    subprocess.run([installer, "/S"], check=True, timeout=5 * PATIENCE_SECONDS, **app.options)


def has_judged(app: Installed, name: str) -> bool:
    rows = app.run("sql", "SELECT path FROM pictures WHERE verdict = 'fire'")
    return any(row["path"].endswith(name) for row in rows)


def the_windowed_program_watches(app: Installed) -> None:
    """It has no standard streams, and starts its decoders with none."""
    app.home.mkdir()
    (app.home / "settings.toml").write_text(f"folders = ['{app.inbox}']", "utf-8")
    launcher = [str(FOLDER / "emberwatch-desktop.exe"), "start", "--no-browser"]
    subprocess.run(launcher, check=True, timeout=PATIENCE_SECONDS, env=app.options["env"])
    shutil.copy(app.samples / "fire.heic", app.inbox)
    eventually(lambda: has_judged(app, "fire.heic"))
    assert app.run("autostart", "on")[0]["enabled"]


def an_upgrade_keeps_the_watch(app: Installed, installer: Path) -> None:
    before = app.agent_pid()
    run_silently(installer, app)
    shutil.copy(app.samples / "fire.mp4", app.inbox)
    eventually(lambda: has_judged(app, "fire.mp4"))
    assert app.agent_pid() != before
    assert has_judged(app, "fire.heic")
    assert app.run("autostart", "status")[0]["enabled"]


def uninstalling_keeps_only_the_data(app: Installed, portable: Installed) -> None:
    # The uninstaller hands over to a copy of itself, and returns at once.
    run_silently(FOLDER / "uninstall.exe", app)
    eventually(lambda: not FOLDER.exists() and not MENU.exists())
    assert portable.run("status")[0]["agent"] == "stopped"
    assert has_judged(portable, "fire.heic")
    entry = portable.run("autostart", "status")[0]
    assert not entry["enabled"] and not entry["problem"], entry


def main(samples: Path, dist: Path) -> None:
    assert not FOLDER.exists(), "Emberwatch is installed here, and this check would remove it"
    [installer], [archive] = dist.glob("*-setup.exe"), dist.glob("*-portable.zip")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        shutil.unpack_archive(archive, scratch)
        portable = Installed(Path(scratch, "emberwatch", "emberwatch.exe"), samples, Path(scratch))
        smoke.main(samples, portable.program)
        app = Installed(FOLDER / "emberwatch.exe", samples, Path(scratch))
        run_silently(installer, app)
        assert (MENU / "Emberwatch.lnk").exists()
        the_windowed_program_watches(app)
        an_upgrade_keeps_the_watch(app, installer)
        uninstalling_keeps_only_the_data(app, portable)
    print("ok: the installer installs, upgrades and uninstalls")


if __name__ == "__main__":
    main(*(Path(argument).absolute() for argument in sys.argv[1:]))
