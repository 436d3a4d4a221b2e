"""The extractors beside the C++ reference's times, the distances, and `emberwatch describe`."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.timing import Figure, median_ms
from emberwatch.descriptors.registry import (
    PAPER_DISTANCES,
    PAPER_EXTRACTORS,
    get_distance,
    get_extractor,
)
from emberwatch.pictures.view import view_of

PHOTO = Path(__file__).parents[1] / "tests" / "descriptors" / "golden" / "coffee_367x359.png"
SIZES = ((256, 256), (640, 480), (4000, 3000))
# Milliseconds that mpeg7fex and libmpeg7 (g++ -O2) took for this photo at SIZES on one core of
# an AMD EPYC. They are recorded, not run here, so the ratios hold only on a like processor.
REFERENCE_MS = {
    "CS": (9.4, 14, 170),
    "SC": (2.0, 15, 351),
    "CL": (0.3, 1.3, 65),
    "EH": (0.2, 0.7, 33),
    "CT": (1.9, 9.8, 386),
    "TB": (770, 3600),
}
MOST_MS = {("CS", 640): 1.5, ("SC", 640): 1.5, ("CS", 256): 4, ("CS", 4000): 4}
LEAST_SPEED_UP = {"CT": 2, "TB": 10}


def measure(scratch: Path) -> Iterator[Figure]:
    with Image.open(PHOTO) as photo:
        yield from _full_size(photo)
        yield from _views(photo)
        yield from _command(photo, scratch)
    yield from _distances()


def _full_size(photo: Image.Image) -> Iterator[Figure]:
    for name, times in REFERENCE_MS.items():
        for (width, height), reference in zip(SIZES, times, strict=False):
            work = partial(get_extractor(name).extract, np.asarray(photo.resize((width, height))))
            ms, what = median_ms(work, 5 if reference > 30 else 30), f"{name} at {width}x{height}"
            yield Figure(what, ms, "ms", at_most=MOST_MS.get((name, width)))
            speed_up = LEAST_SPEED_UP.get(name)
            yield Figure(
                f"{what}, against the reference", reference / ms, "times as fast", at_least=speed_up
            )
    noise = np.random.default_rng(0).integers(0, 256, (362, 362, 3), np.uint8)
    worst = median_ms(partial(get_extractor("CS").extract, noise))
    yield Figure(
        "CS at its worst: noise, at the largest size not subsampled", worst, "ms", at_most=4
    )


def _views(photo: Image.Image) -> Iterator[Figure]:
    view = view_of(photo)
    ms = {name: median_ms(partial(get_extractor(name).of_view, view)) for name in PAPER_EXTRACTORS}
    yield Figure("CS and SC of a view", ms["CS"] + ms["SC"], "ms", at_most=0.3)
    yield Figure("all six of a view", sum(ms.values()), "ms")


def _command(photo: Image.Image, scratch: Path) -> Iterator[Figure]:
    for width, height in SIZES[1:]:
        file = scratch / f"{width}.jpg"
        photo.resize((width, height)).save(file)
        command = [sys.executable, "-m", "emberwatch", "describe", str(file), "--json"]
        run = partial(subprocess.run, command, check=True, capture_output=True)
        yield Figure(
            f"emberwatch describe, CS of one {width}x{height} JPEG", median_ms(run, 3), "ms"
        )


def _distances() -> Iterator[Figure]:
    cases = np.random.default_rng(0).integers(0, 256, (100_000, 256), np.uint8)
    for name in PAPER_DISTANCES:
        ms = median_ms(partial(get_distance(name).prepare(cases), cases[0]), 5)
        yield Figure(f"{name} to 100,000 vectors of 256 values", ms, "ms", at_most=50)
