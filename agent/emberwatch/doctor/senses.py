"""Whether an alert would be seen and heard. Nothing is shown, and only silence is played."""

import re
import subprocess
import sys
from contextlib import closing, suppress

from emberwatch.alerts import sound
from emberwatch.alerts.channel import DeliveryFailed
from emberwatch.autostart.program import is_frozen
from emberwatch.doctor.finding import Finding, failed, passed, warned

_NOTIFICATION_FIXES = {
    "win32": "Allow Emberwatch under Settings > System > Notifications, also in Do not disturb.",
    "darwin": "Allow Emberwatch under System Settings > Notifications, with the style Alerts.",
    "linux": "Run this inside the desktop session. A bare window manager needs dunst or mako.",
}
# Each command, and what it prints when nothing can be heard.
_MUTE_PROBES = {
    ("pactl", "get-sink-mute", "@DEFAULT_SINK@"): r"Mute: yes",
    ("pactl", "get-sink-volume", "@DEFAULT_SINK@"): r"\A[^%]* 0%",
    ("wpctl", "get-volume", "@DEFAULT_AUDIO_SINK@"): r"MUTED|Volume: 0\.00",
    ("osascript", "-e", "get volume settings"): r"output muted:true|output volume:0,",
}


def check_notifications(other_channels: bool) -> Finding:
    # Here, so that a library that fails to load is a finding.
    from emberwatch.alerts.notifier import Notifier

    if sys.platform == "darwin" and not is_frozen():
        return warned("notifications", "they have no picture and no buttons", "Install the app.")
    try:
        with closing(Notifier()) as notifier:
            notifier.connect()
    except DeliveryFailed as error:
        fix = _NOTIFICATION_FIXES.get(sys.platform, _NOTIFICATION_FIXES["linux"])
        return (warned if other_channels else failed)("notifications", error, fix)
    return passed("notifications", "the service answers; `emberwatch test-alert` shows one")


def check_sound() -> Finding:
    if sys.platform == "linux" and not _honest_players():
        return warned("sound", "no player is installed", "Install pulseaudio-utils or alsa-utils.")
    if not _has_output():
        fix = "Connect a speaker, and choose it in the system's sound settings."
        return warned("sound", "there is no output to play on", fix)
    if any(re.search(silent, _answer(command)) for command, silent in _MUTE_PROBES.items()):
        return warned("sound", "the output is muted", "Turn the volume up.")
    return passed("sound", "there is an output; `emberwatch test-alert` sounds it")


def _has_output() -> bool:
    if sys.platform == "win32":
        import ctypes

        return bool(ctypes.windll.winmm.waveOutGetNumDevs())
    return sys.platform == "darwin" or sound.play_file(sound.wav_of((0,)), _honest_players())


def _honest_players() -> list[tuple[str, ...]]:
    """ffplay reports success even when it finds no device."""
    return [player for player in sound.installed_players() if player[0] != "ffplay"]


def _answer(command: tuple[str, ...]) -> str:
    with suppress(OSError, subprocess.TimeoutExpired):
        in_english = ["env", "LC_ALL=C", *command]
        return subprocess.run(in_english, capture_output=True, text=True, timeout=5).stdout
    return ""
