"""How far apart two unrelated pictures lie: the unit of a term in a weighted sum."""

from functools import cache

import numpy as np
from PIL import Image

from emberwatch.descriptors.distances import Distance
from emberwatch.descriptors.extractor import Extractor, Matrix, Pixels
from emberwatch.pictures.view import view_of

DRAWN_PICTURES = 16


@cache
def typical_distance(extractor: Extractor, distance: Distance) -> float:
    """The extractor's own figure, from photos; failing that, one measured on drawn pictures."""
    if distance.name in extractor.typical:
        return extractor.typical[distance.name]
    vectors = np.stack([extractor.of_view(_drawn_view(seed)) for seed in range(DRAWN_PICTURES)])
    return mean_distance(distance, vectors) or 1.0


def mean_distance(distance: Distance, vectors: Matrix) -> float:
    """The mean size of the distance over all pairs of different rows."""
    total = sum(np.abs(distance.between(vector, vectors)).sum() for vector in vectors)
    return float(total) / (len(vectors) * (len(vectors) - 1))


def _drawn_view(seed: int) -> Pixels:
    """Tinted clouds with detail at every scale, as photos have."""
    random = np.random.default_rng(seed)
    layers = []
    for side in (1, 2, 4, 8, 16, 32, 64):
        light, tint = random.normal(size=(side, side, 1)), random.normal(size=(side, side, 3))
        noise = (128 + 40 * light + 24 / side**0.5 * tint).clip(0, 255).astype(np.uint8)
        layers.append((view_of(Image.fromarray(noise)) - 128.0) / side**0.2)
    return np.asarray((112 + np.sum(layers, axis=0)).clip(0, 255), dtype=np.uint8)
