"""Showing the console: in the user's browser, or full screen for a kiosk."""

import math
import os
import shutil
import threading
import webbrowser
from pathlib import Path

from emberwatch.console.tickets import single_use_url
from emberwatch.launcher.background import START_SECONDS, LaunchError, wait_for_console
from emberwatch.launcher.processes import start_detached
from emberwatch.paths import user_home

_CHROMIUMS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    r"%ProgramFiles(x86)%\Microsoft\Edge\Application\msedge.exe",
    r"%ProgramFiles%\Google\Chrome\Application\chrome.exe",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
_KIOSK_FLAGS = (
    "--kiosk",
    # Nobody is there to allow the siren, dismiss a bubble or unlock a keyring.
    "--autoplay-policy=no-user-gesture-required",
    "--no-first-run",
    "--hide-crash-restore-bubble",
    "--password-store=basic",
    "--disable-background-networking",
    "--disable-component-update",
)


def open_console() -> None:
    if not (address := wait_for_console(user_home(), START_SECONDS)):
        raise LaunchError("the agent has stopped: `emberwatch doctor` may say why")
    if not webbrowser.open(single_use_url(address)):
        raise LaunchError("Emberwatch is running, but no web browser was found for its console")


def show_kiosk_when_ready(home: Path) -> None:
    """Returns at once. The page finds a restarted agent by itself, so it is opened only once."""

    def show() -> None:
        if address := wait_for_console(home, math.inf):
            _show_kiosk(single_use_url(address, "/kiosk"), home)

    threading.Thread(target=show, name="kiosk", daemon=True).start()


def _show_kiosk(url: str, home: Path) -> None:
    found = (shutil.which(os.path.expandvars(name)) for name in _CHROMIUMS)
    if chromium := next(filter(None, found), None):
        # A profile of its own, or a browser that is already open would ignore the flags.
        profile = f"--user-data-dir={home / 'kiosk-browser'}"
        start_detached([chromium, *_KIOSK_FLAGS, profile, url])
    elif firefox := shutil.which("firefox"):
        start_detached([firefox, "--kiosk", url])
    else:
        webbrowser.open(url)
