"""What the tiled look adds on large photos, which have to be composed from small ones."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from emberwatch.detection.detector import Detector
from models.figures.rates import ERROR_COLUMNS, errors, jpeg_of, table
from models.training.geometry import resized
from models.training.hardships import in_wide_scenes
from models.training.samples import Sample

SIZE = (2000, 1500)


def enlarged(samples: Sequence[Sample]) -> Iterator[Sample]:
    return (s.with_pixels(resized(s.pixels, *SIZE)) for s in samples if s.label == "none")


def mosaics(samples: Sequence[Sample], count: int = 60) -> Iterator[Sample]:
    """Sixteen ordinary pictures in one: more chances of a false alarm than any real photo has."""
    rng, scenes = np.random.default_rng(0), [s for s in samples if s.label == "none"]
    for _ in range(count):
        parts = [
            [resized(scenes[index].pixels, SIZE[0] // 4, SIZE[1] // 4) for index in row]
            for row in rng.integers(len(scenes), size=(4, 4))
        ]
        yield Sample(np.vstack([np.hstack(row) for row in parts]), "none", "mosaic")


def photo_sets(samples: Sequence[Sample]) -> dict[str, Iterable[Sample]]:
    donors = (s for s in in_wide_scenes(samples[::2], 0.002, SIZE) if s.label != "none")
    return {
        "Fire or smoke of 0.2%": donors,
        "Ordinary, enlarged": enlarged(samples[::2]),
        "Mosaics of 16 ordinary": mosaics(samples),
    }


def tiled_look(detector: Detector, samples: Sequence[Sample]) -> str:
    rows = []
    for name, photos in photo_sets(samples).items():
        files = [(Sample(p.pixels[:0].copy(), p.label, ""), jpeg_of(p.pixels)) for p in photos]
        for look, thorough in (("first", False), ("first and tiled", True)):
            judged = [
                (sample, replace(detector.judge(file, thorough=thorough), image=None))
                for sample, file in files
            ]
            rows.append((name, look, *errors(judged)))
    return table(("Photos of 3 MP", "Looks", *ERROR_COLUMNS), rows)
