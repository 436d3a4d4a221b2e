"""`scan` beside the peers' way of judging a file, and beside reduced decoding alone."""

import os
import statistics
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import psutil
from PIL import Image

from benchmarks.baseline import SIDE, Baseline
from benchmarks.photos import SIZES, write_enlarged, write_photos
from benchmarks.timing import Figure, median_ms
from emberwatch import Detector
from emberwatch.scanning import scan

Way = Callable[[list[Path]], Iterator[object]]

FILES = {"640x480": 600, "1080p": 240, "12 MP": 72}
LEAST_SPEED = {"640x480": 0.6, "1080p": 1.0, "12 MP": 1.3}
ROUNDS = 3
_COPIES = 3
_MANY_FILES = 5000
_SCAN = [sys.executable, "-m", "emberwatch", "scan"]


def measure(scratch: Path) -> Iterator[Figure]:
    for name, size in SIZES.items():
        count = FILES[name] // _COPIES
        kinds = {
            "mixed tiles": write_photos(scratch / name, size, count, "*"),
            "ordinary tiles": write_photos(scratch / f"{name} ordinary", size, count),
        }
        if name == "640x480":
            kinds["whole pictures"] = write_enlarged(scratch / "whole", size, count)
        for kind, photos in kinds.items():
            with cores(1):
                yield from one_core(name, kind, repeated(photos, FILES[name]))
    small, large = (sorted((scratch / f"{n} ordinary").iterdir()) for n in ("640x480", "12 MP"))
    yield from whole_commands(small[0], large[0])
    yield from two_cores(repeated(small, _MANY_FILES))


def one_core(size: str, kind: str, files: list[Path]) -> Iterator[Figure]:
    """Rounds take turns, so that a busy moment does not fall on one side alone."""
    ways: dict[str, Way] = {
        "baseline": partial(map, Baseline().judge),
        "floor": partial(map, floor),
        "`Detector.judge`, with neighbours": partial(map, Detector().judge),
        "`scanning.scan`": scan,
        "`scan`": scan_lines,
    }
    rounds = [[ms_each(way, files) for way in ways.values()] for _ in range(ROUNDS)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    name = f"{size}, {kind}"
    for way, ms in zip(ways, medians, strict=True):
        yield Figure(f"{name}: {way}", ms, "ms a picture")
    peers, decoding, *_, ours = medians
    yield Figure(f"{name}: `scan`'s speed", peers / ours, "× baseline", at_least=LEAST_SPEED[size])
    if size == "12 MP":
        yield Figure(f"{name}: `scan`'s time", ours / decoding, "× floor", at_most=1.2)


def whole_commands(small: Path, large: Path) -> Iterator[Figure]:
    commands = {
        "one 640x480 picture": ([small], 700),
        "one 12 MP picture": ([large], 700),
        "one 12 MP picture, `--thorough`": ([large, "--thorough"], None),
    }
    for what, (arguments, most) in commands.items():
        ms = median_ms(lambda given=arguments: list(scan_lines(given)), repeats=5)
        yield Figure(f"`scan` of {what}, start to exit", ms, "ms", at_most=most)


def two_cores(files: list[Path]) -> Iterator[Figure]:
    seconds = []
    for count in (1, 2):
        with cores(count):
            seconds.append(seconds_of(scan_lines, [files[0].parent]))
        yield Figure(f"`scan` of {len(files):,} pictures, cores: {count}", seconds[-1], "s")
    yield Figure("two cores, start-up included", seconds[0] / seconds[1], "× one", at_least=1.8)


def floor(path: Path) -> Image.Image:
    with Image.open(path) as image:
        image.draft("RGB", (SIDE, SIDE))
        return image.resize((SIDE, SIDE), Image.Resampling.BILINEAR)


def scan_lines(arguments: list[Path] | list[Path | str]) -> Iterator[bytes]:
    with subprocess.Popen([*_SCAN, "--json", *arguments], stdout=subprocess.PIPE) as process:
        yield from process.stdout or ()
    if process.returncode not in (0, 1):
        raise RuntimeError("the scan failed, so its time means nothing")


def ms_each(way: Way, files: list[Path]) -> float:
    """What each further file adds, so start-up is left out; it is timed apart."""
    return 1000 * (seconds_of(way, files) - seconds_of(way, files[:1])) / (len(files) - 1)


def seconds_of(way: Way, files: list[Path]) -> float:
    start = time.perf_counter()
    deque(way(files), maxlen=0)
    return time.perf_counter() - start


def repeated(photos: list[Path], count: int) -> list[Path]:
    """A folder of `count` links to the photos. A scan remembers nothing, so none is cheaper."""
    folder = photos[0].parent.with_name(f"{photos[0].parent.name} x {count}")
    folder.mkdir()
    links = [folder / f"{number:05}.jpg" for number in range(count)]
    for number, link in enumerate(links):
        os.link(photos[number % len(photos)], link)
    return links


@contextmanager
def cores(count: int) -> Iterator[None]:
    """Hold this process and its children to some cores (Linux and Windows)."""
    process = psutil.Process()
    allowed = process.cpu_affinity()
    process.cpu_affinity(allowed[:count])
    try:
        yield
    finally:
        process.cpu_affinity(allowed)
