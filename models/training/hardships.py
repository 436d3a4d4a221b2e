"""Versions of labelled pictures that stand for harder sources."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from emberwatch.descriptors.extractor import Pixels
from models.training import damage, skyline
from models.training.geometry import cropped, pasted, random_box, resized
from models.training.samples import Sample

EFFECTS: dict[str, Callable[[Pixels, Generator], Pixels]] = {
    "unchanged": lambda pixels, rng: pixels,
    "grey": damage.grey,
    "burnt out": damage.burnt_out,
    "captioned": damage.captioned,
    "JPEG quality 10": lambda pixels, rng: damage.compressed(pixels, rng, (10, 11)),
}


def shrunk_into(scene: Sample, donor: Sample, share: float, rng: Generator) -> Sample:
    """The donor's largest box, with a margin, pasted so that the box fills `share` of the scene.

    A donor with no box gives a random part, so that plain pictures carry the same seam.
    """
    box = donor.largest_box(donor.label) or random_box(rng, 0.1)
    crop = box.widened(0.15)
    patch = cropped(donor, crop)
    shapes = [pixels.shape[1] / pixels.shape[0] for pixels in (patch.pixels, scene.pixels)]
    where = random_box(rng, share * crop.area / box.area, shapes[0] / shapes[1])
    return replace(pasted(scene, patch, where), label=donor.label, source=donor.source)


def in_wide_scenes(
    samples: Sequence[Sample], share: float, size: tuple[int, int]
) -> Iterator[Sample]:
    rng = np.random.default_rng(0)
    scenes = [sample for sample in samples if sample.label == "none"]
    for donor in samples:
        if donor.label == "none" or donor.boxes(donor.label):
            scene = scenes[rng.integers(len(scenes))]
            yield shrunk_into(scene.with_pixels(resized(scene.pixels, *size)), donor, share, rng)


def on_horizons(samples: Sequence[Sample]) -> Iterator[Sample]:
    """Each scene with a skyline: as it is, with drawn clouds, and with drawn smoke columns."""
    rng = np.random.default_rng(0)
    for scene in filter(skyline.has_skyline, samples):
        yield from (scene, skyline.with_clouds(scene, rng))
        smoking = (skyline.with_distant_column(scene, scene, rng) for _ in range(4))
        yield from (each for each in smoking if each.label == "smoke")


def hardships(samples: Sequence[Sample]) -> Iterator[tuple[str, list[Sample]]]:
    for name, effect in EFFECTS.items():
        rng = np.random.default_rng(0)
        yield name, [sample.with_pixels(effect(sample.pixels, rng)) for sample in samples]
    yield "shrunk to 1%", list(in_wide_scenes(samples, 0.01, (640, 360)))
    yield "horizons", list(on_horizons(samples))
