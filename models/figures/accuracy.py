"""Errors on pictures as they are, and on harder versions of them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from PIL import Image

from emberwatch.detection.detector import Detector
from emberwatch.verdicts import Box, Sensitivity
from models.figures.rates import ERROR_COLUMNS, Judged, errors, rate, table
from models.training.hardships import hardships
from models.training.samples import Sample

PAPER_DESCRIPTORS = ("CS/JF", "SC/CB", "CS/JF + SC/CB")


def judged_files(detector: Detector, data: Path, samples: Sequence[Sample]) -> Judged:
    return [(s, replace(detector.judge(data / s.file), image=None)) for s in samples]


def by_level(detector: Detector, splits: dict[str, Judged]) -> str:
    rows = [
        (split, level.value, f"{threshold:.2f}", *errors(judged, True, threshold))
        for split, judged in splits.items()
        for level in Sensitivity
        for threshold in [detector.threshold(level)]
    ]
    return table(("Split", "Sensitivity", "Alarms from", *ERROR_COLUMNS), rows)


def by_source(judged: Judged) -> str:
    sources = sorted({sample.source for sample, _ in judged})
    rows = [(name, *errors([p for p in judged if p[0].source == name], True)) for name in sources]
    return table(("Source", *ERROR_COLUMNS), rows)


def by_descriptor(data: Path, samples: Sequence[Sample]) -> str:
    rows = [
        (f"`{text}`", *errors(judged_files(Detector(text), data, samples)))
        for text in PAPER_DESCRIPTORS
    ]
    return table(("Descriptor", *ERROR_COLUMNS), rows)


def centred_in(box: Box | None, truths: Sequence[Box]) -> bool:
    if box is None:
        return False
    x, y = box.centre
    return any(truth.x0 <= x <= truth.x1 and truth.y0 <= y <= truth.y1 for truth in truths)


def details(judged: Judged) -> str:
    rows = []
    for kind in ("fire", "smoke"):
        of_kind = [(sample, judgement) for sample, judgement in judged if sample.label == kind]
        centred = rate(centred_in(j.box, s.boxes(kind)) for s, j in of_kind if s.boxes(kind))
        rows.append((kind, rate(j.verdict == kind for _, j in of_kind), centred))
    return table(("Pictures of", "Called so", "Box's centre in a true box of that kind"), rows)


def reliability(judged: Judged) -> str:
    rows = [
        (f"{low} to {high}", rate(s.label != "none" for s, j in judged if low < j.score <= high))
        for low, high in pairwise((0, 0.02, 0.2, 0.5, 0.8, 0.98, 1))
    ]
    return table(("Score", "Pictures that show fire or smoke"), rows)


def robustness(detector: Detector, samples: Sequence[Sample]) -> str:
    rows = []
    for name, changed in hardships(samples):
        looks = (detector.judge_image(Image.fromarray(sample.pixels)) for sample in changed)
        rows.append((name, *errors(list(zip(changed, looks, strict=True)))))
    return table(("Pictures", *ERROR_COLUMNS), rows)
