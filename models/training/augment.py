"""An endless supply of varied training views."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from emberwatch.pictures.picture import VIEW_SIDE
from emberwatch.verdicts import Box
from models.training import composites, damage, skyline
from models.training.composites import log_uniform
from models.training.geometry import cropped, feathered, mirrored, pasted, random_box, resized
from models.training.samples import KINDS, Sample

# Smoke is rare, and these sources hold what is most often mistaken for fire or smoke.
DRAW_WEIGHTS = {
    "smoke": 3.0,
    "indoor": 2.5,
    "amos": 4.0,
    "cctvpeople": 3.0,
    "cctvroad": 3.0,
    "daynight": 2.0,
    "fogstorm": 2.5,
    "imagen": 2.5,
    "imagenet": 2.5,
    "weather": 1.5,
}
LIGHTING = (
    (0.8, damage.relit),
    (0.05, damage.sodium_lit),
    (0.07, damage.overexposed),
    (0.1, damage.hazy),
    (0.11, damage.grey),
    (0.15, damage.blurred),
)
CAMERA_DAMAGE = (
    (0.12, damage.burnt_out),
    (0.25, damage.captioned),
    (0.15, damage.sharpened),
    (0.12, damage.jagged),
    (0.15, damage.noisy),
    (0.35, damage.compressed),
)


class Augmenter:
    """With `hard`, adds pasted and drawn evidence, decoys and camera damage to crops and tints."""

    def __init__(self, samples: Sequence[Sample], hard: bool) -> None:
        self.samples, self.hard = samples, hard
        self.scenes = [sample for sample in samples if sample.label == "none"]
        self.landscapes = [s for s in self.scenes if s.source in skyline.LANDSCAPES] or self.scenes
        self.skylines = list(filter(skyline.has_skyline, samples))
        self.fires, self.smokes = (
            [sample for sample in samples if sample.label == kind] or samples for kind in KINDS
        )
        weights = [
            max(DRAW_WEIGHTS.get(s.label, 1), DRAW_WEIGHTS.get(s.source, 1)) for s in samples
        ]
        self.cumulative = np.cumsum(weights) / np.sum(weights)

    def draw(self, rng: Generator) -> Sample:
        sample = self._composed(self._weighted(rng), rng)
        pixels = sample.pixels
        for chance, effect in LIGHTING + CAMERA_DAMAGE if self.hard else LIGHTING:
            if rng.random() < chance:
                pixels = effect(pixels, rng)
        sample = sample.with_pixels(pixels)
        return mirrored(sample) if rng.random() < 0.5 else sample

    def _weighted(self, rng: Generator) -> Sample:
        index = int(np.searchsorted(self.cumulative, rng.random()))
        return self.samples[min(index, len(self.samples) - 1)]

    def _composed(self, sample: Sample, rng: Generator) -> Sample:
        if self.hard and self.skylines and rng.random() < 0.09:
            return self._horizon(rng)
        if self.hard and rng.random() < 0.12:
            return self._mosaic(rng)
        choice = rng.random()
        if choice < 0.1:
            where = random_box(rng, rng.uniform(0.12, 0.6), rng.uniform(0.7, 1.4))
            alpha = feathered(0.1) if rng.random() < 0.5 else None
            return pasted(self._scene(rng), sample, where, alpha)
        if self.hard and choice < 0.28:
            return composites.with_cut_out(self._scene(rng), sample, rng)
        if self.hard and choice < 0.33:
            # A small plume shows against a landscape, but is lost in clutter.
            scenes, smallest = (self.landscapes, 0.008) if choice < 0.315 else (self.scenes, 0.06)
            scene = self._framed(_any(scenes, rng), rng)
            return composites.with_drawn_plume(scene, smallest, rng)
        view = self._framed(sample, rng)
        if self.hard and sample.label == "none" and choice > 0.88:
            view = view.with_pixels(damage.hue_turned(view.pixels, rng))
        if (
            self.hard
            and sample.label == "none"
            and view.pixels.mean() < 100
            and rng.random() < 0.25
        ):
            view = composites.with_lights(view, rng)
        return composites.between_bars(view, rng) if self.hard and rng.random() < 0.06 else view

    def _horizon(self, rng: Generator) -> Sample:
        scene = _any(self.skylines, rng)
        width = rng.uniform(0.55, 1)
        left = rng.uniform(0, 1 - width)
        view = _view_of(scene, Box(left, 0, left + width, rng.uniform(0.7, 1)))
        if rng.random() < 0.65:
            return skyline.with_distant_column(view, _any(self.smokes, rng), rng)
        return skyline.with_clouds(view, rng) if rng.random() < 0.5 else view

    def _mosaic(self, rng: Generator) -> Sample:
        across = round(log_uniform(rng, 1.6, 11))
        down = max(1, round(across * rng.uniform(0.6, 1.3)))
        pieces = [_any(self.scenes, rng) for _ in range(across * down)]
        if rng.random() < 0.5:
            # In a fine grid only flames can be made out, and only if there are several.
            coarse = across <= 5
            share = log_uniform(rng, 0.05 if coarse else 0.2, 1)
            for place in rng.permutation(len(pieces))[: math.ceil(share * len(pieces))]:
                pieces[place] = self._weighted(rng) if coarse else _any(self.fires, rng)
        return composites.mosaic(pieces, across, down, VIEW_SIDE)

    def _scene(self, rng: Generator) -> Sample:
        return self._framed(_any(self.scenes, rng), rng)

    @staticmethod
    def _framed(sample: Sample, rng: Generator) -> Sample:
        # Close crops stand for tiles and for a camera's changed regions.
        area = log_uniform(rng, 0.06, 0.5) if rng.random() < 0.2 else rng.uniform(0.5, 1.15)
        return _view_of(sample, random_box(rng, area, log_uniform(rng, 0.7, 1.4)))


def _view_of(sample: Sample, crop: Box) -> Sample:
    part = cropped(sample, crop)
    return part.with_pixels(resized(part.pixels, VIEW_SIDE, VIEW_SIDE))


def _any(samples: Sequence[Sample], rng: Generator) -> Sample:
    return samples[rng.integers(len(samples))]
