"""An alarm tone, for Linux desktops whose notification daemon plays none."""

import io
import math
import shutil
import subprocess
import threading
import wave
from array import array
from contextlib import suppress
from functools import cache

RATE = 16_000
LONGEST_PLAY_S = 10
# Each reads a WAV file from its standard input, so a full disk cannot silence it.
PLAYERS = (
    ("paplay",),
    ("pw-play", "-"),
    ("aplay", "-q", "-"),
    ("ffplay", "-nodisp", "-autoexit", "-loglevel", "quiet", "-"),
)

_playing = {urgent: threading.Lock() for urgent in (False, True)}


def installed_players() -> list[tuple[str, ...]]:
    return [command for command in PLAYERS if shutil.which(command[0])]


@cache
def tone(urgent: bool) -> bytes:
    """Three rising pairs of beeps for fire or smoke, one falling pair for anything else."""
    pitches = (880, 1320, 0) * 3 if urgent else (660, 440)
    return wav_of(pitches)


def wav_of(pitches: tuple[int, ...]) -> bytes:
    """A short beep at each pitch, in hertz; 0 is a rest."""
    samples = array("h", (sample for pitch in pitches for sample in _beep(pitch)))
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, RATE, len(samples), "NONE", ""))
        writer.writeframes(samples)
    return file.getvalue()


def _beep(pitch: int) -> list[int]:
    length, fade = RATE // 5, RATE // 100
    loudness = (24_000 * min(1, n / fade, (length - n) / fade) for n in range(length))
    return [round(a * math.sin(math.tau * pitch * n / RATE)) for n, a in enumerate(loudness)]


def play(urgent: bool) -> bool:
    """Blocks while it plays."""
    return play_file(tone(urgent), installed_players())


def play_file(wav: bytes, players: list[tuple[str, ...]]) -> bool:
    """Try each player until one works."""
    for command in players:
        with suppress(OSError, subprocess.TimeoutExpired):
            player = subprocess.run(command, input=wav, capture_output=True, timeout=LONGEST_PLAY_S)
            if player.returncode == 0:
                return True
    return False


def start_playing(urgent: bool) -> None:
    """A burst of alerts makes one sound. A command waits for it to finish before it exits."""

    def play_alone() -> None:
        try:
            play(urgent)
        finally:
            _playing[urgent].release()

    if _playing[urgent].acquire(blocking=False):
        threading.Thread(target=play_alone, name="sound", daemon=False).start()
