"""What the camera rules find and what they let pass, in looped clips and in staged footage."""

import itertools
import json
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from PIL.Image import Image

from benchmarks import staged
from benchmarks.timing import DATA, Figure
from emberwatch.detection.detector import Detector
from emberwatch.sources.cameras.lookout import Lookout
from tests.support.cameras import ffmpeg
from tests.support.footage import frames_of, grainy, hand_held, licking, pasted

View = Callable[[float], Image]

SMALL_AREA = 0.002 * 1920 * 1080
SCENES = 40


def measure(scratch: Path) -> Iterator[Figure]:
    yield from looped_clips(scratch)
    yield from staged_footage(SCENES)


def looped_clips(scratch: Path) -> Iterator[Figure]:
    loops = []
    for clip in sorted((DATA / "video" / "none").iterdir()):
        loops.append(scratch / clip.name)
        ffmpeg("-stream_loop", -1, "-i", clip, "-t", 600, "-an", "-c", "copy", loops[-1])
    command = [sys.executable, "-m", "emberwatch", "scan", "--json", *loops]
    lines = subprocess.run(command, capture_output=True).stdout.splitlines()
    clear = sum(json.loads(line)["verdict"] == "clear" for line in lines)
    what = f"Of {len(loops)} `none` clips looped for ten minutes, without an alarm"
    yield Figure(what, clear, "clips", at_least=len(loops))


def staged_footage(count: int) -> Iterator[Figure]:
    share = partial(_share_alarming, Detector())
    ordinary = staged.pictures("none", 2 * count)
    for label, seconds in (("fire", 3), ("smoke", 5)):
        pictures = staged.pictures(label, count)
        yield share(f"{label} filmed by hand", (partial(_filmed, p) for p in pictures), seconds)
        yield share(f"{label} of 0.2% of 1080p", _small(label, count), seconds)
    yield share("ordinary, from a fixed camera", (partial(grainy, p) for p in ordinary), 5)
    yield share("ordinary, filmed by hand", (partial(_panned, p) for p in ordinary), 5)
    yield share("ordinary, all astir", (partial(_filmed, p) for p in ordinary), 5)


def _share_alarming(detector: Detector, what: str, views: Iterable[View], seconds: float) -> Figure:
    alarmed = [alarms(detector, view, seconds) for view in views]
    title = f"Staged {what}: alarms within {seconds} s, of {len(alarmed)}"
    return Figure(title, 100 * sum(alarmed) / len(alarmed), "%")


def alarms(detector: Detector, view: View, seconds: float) -> bool:
    verdicts = map(Lookout(detector).see, frames_of(view, seconds + 0.01))
    return any(judgement and judgement.verdict.alarms for judgement in verdicts)


def _filmed(picture: Image, time: float) -> Image:
    return _panned(licking(picture, time, reach=0.015), time)


def _panned(picture: Image, time: float) -> Image:
    return grainy(hand_held(picture, time, pan=0.03), time)


def _small(label: str, count: int) -> Iterator[View]:
    for seed, outbreak in enumerate(itertools.islice(staged.outbreaks(label, SMALL_AREA), count)):
        # Spread evenly over the frame.
        centre = 0.05 + 0.9 * (seed * 0.618 % 1), 0.1 + 0.8 * (seed * 0.414 % 1)
        yield partial(_burning_in, staged.wide_scene(seed), outbreak, centre)


def _burning_in(
    scene: Image, outbreak: staged.Outbreak, centre: tuple[float, float], time: float
) -> Image:
    return pasted(scene, outbreak.at(time), centre)
