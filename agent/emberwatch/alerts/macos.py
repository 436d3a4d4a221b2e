"""What macOS needs besides desktop-notifier."""

import subprocess
import sys
import threading

from emberwatch.alerts.channel import TIMEOUT_S, DeliveryFailed

# The texts are arguments, never part of the script.
_SCRIPT = """on run {heading, body}
display notification body with title heading sound name "Sosumi"
end run"""


def notify_by_script(title: str, message: str) -> None:
    """Outside an app bundle this is the only way, and it has no picture and no buttons."""
    command = ["osascript", "-e", _SCRIPT, "--", title, message]
    try:
        subprocess.run(command, capture_output=True, check=True, timeout=TIMEOUT_S)
    except (OSError, subprocess.SubprocessError):
        raise DeliveryFailed("osascript could not show the notification") from None


def wait_on_main_thread(event: threading.Event, seconds: float) -> bool:
    """Like `event.wait`. macOS delivers clicks only while the main thread runs its run loop."""
    if sys.platform == "darwin":
        from rubicon.objc import ObjCClass

        until = ObjCClass("NSDate").dateWithTimeIntervalSinceNow(0.05)
        ObjCClass("NSRunLoop").currentRunLoop.runUntilDate(until)
    return event.wait(seconds)
