"""What a user's corrections silence, what they leave alone, and what they find."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from emberwatch.cases.user import UserCases
from emberwatch.descriptors.extractor import Pixels
from emberwatch.detection.detector import Detector
from emberwatch.verdicts import Sensitivity
from models.figures.rates import Judged, jpeg_of, rate, table
from models.training.geometry import resized
from models.training.hardships import shrunk_into
from models.training.samples import Sample

CORRECTIONS = 50


def copies_of(pixels: Pixels) -> Iterator[bytes]:
    """Re-encoded, scaled, cut off by 2 to 4%, and shifted with wrap-around."""
    height, width = pixels.shape[:2]
    yield jpeg_of(pixels, 75)
    yield jpeg_of(pixels, 40)
    yield jpeg_of(resized(pixels, width * 3 // 4, height * 3 // 4), 80)
    yield jpeg_of(pixels[height // 50 :, width // 50 :], 80)
    yield jpeg_of(pixels[: -height // 25, width // 25 :], 80)
    yield jpeg_of(np.roll(pixels, (3, -6), (0, 1)), 80)


def with_evidence(scenes: Sequence[Sample], donors: Sequence[Sample], share: float) -> list[bytes]:
    rng = np.random.default_rng(0)
    return [
        jpeg_of(shrunk_into(scene, donors[index], share, rng).pixels)
        for scene in scenes
        for index in rng.integers(len(donors), size=4)
    ]


def corrections(judged: Judged) -> str:
    """At high sensitivity, since the normal level has too few false alarms to count."""
    ranked = [sample for sample, _ in sorted(judged, key=lambda pair: -pair[1].score)]
    wrong = [sample for sample in ranked if sample.label == "none"][:CORRECTIONS]
    missed = [sample for sample in ranked if sample.label != "none"][-10:]
    sets = {"Copies of the corrected scenes": [c for s in wrong for c in copies_of(s.pixels)]}
    for kind in ("fire", "smoke"):
        donors = [sample for sample in ranked if sample.label == kind and sample.boxes(kind)]
        for share in (0.01, 0.05):
            sets[f"Those scenes with {kind} of {share:.0%}"] = with_evidence(wrong, donors, share)
    others = [sample for sample in ranked if sample.label == "fire"]
    sets["All fire pictures"] = [jpeg_of(sample.pixels) for sample in others]
    lessons = {"Copies of the ten faintest": [c for s in missed for c in copies_of(s.pixels)]}
    rows = [*_before_and_after(wrong, sets), *_before_and_after(missed, lessons)]
    return table(("Pictures", "Alarms before", "Alarms after"), rows)


def _before_and_after(
    cases: Sequence[Sample], sets: dict[str, list[bytes]]
) -> Iterator[tuple[str, str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        detector = Detector(sensitivity=Sensitivity.HIGH, home=Path(folder))

        def alarms() -> list[str]:
            return [rate(detector.judge(f).verdict.alarms for f in s) for s in sets.values()]

        before, store = alarms(), UserCases(Path(folder))
        for case in cases:
            store.add(Image.fromarray(case.pixels), case.label, origin=case.file)
        yield from zip(sets, before, alarms(), strict=True)
