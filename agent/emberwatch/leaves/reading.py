"""From a picture to the numbers that a model is trained on and asked about."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageOps

from emberwatch.descriptors.extractor import Vector
from emberwatch.descriptors.registry import get_extractor
from emberwatch.leaves.embedding import embed
from emberwatch.leaves.methods import Method
from emberwatch.pictures.picture import VIEW_SIDE
from emberwatch.verdicts import Box


@dataclass(frozen=True)
class Recipe:
    """What is fixed about a method. `version` changes whenever its numbers would."""

    version: int
    # The shorter side to ask of the decoder.
    at_least: int
    # The length of each group of numbers, and how much it counts.
    lengths: tuple[int, ...]
    weights: tuple[float, ...]
    # The SVM's defaults.
    cost: float
    gamma: float


RECIPES = {
    # PHOG, HAAR.
    Method.PAPER: Recipe(1, 256, (315, 75), (0.3, 0.15), cost=8, gamma=2),
    # Appearance, texture, lobes, margin, proportions.
    Method.BEST: Recipe(
        1, 720, (1920, 464, 480, 102, 64), (1, 0.7, 0.4, 0.4, 0.3), cost=100, gamma=0.1
    ),
}
_PAPER_SIDE = 256
_LARGEST_SIDE = 1024


@dataclass(frozen=True)
class Reading:
    """`box` is None unless a leaf was cut out; the numbers for its outline are then NaN."""

    vector: Vector
    box: Box | None = None


def read_leaf(image: Image.Image, method: Method, cut_out: bool) -> Reading:
    """`cut_out` asks the best method to look for one leaf on a plain ground first."""
    if method is Method.PAPER:
        pixels = np.asarray(_within(image, _PAPER_SIDE))
        return Reading(
            np.hstack([get_extractor(name).extract(pixels) for name in ("PHOG", "HAAR")])
        )
    return (_read_cut_out(image) if cut_out else None) or _read_whole(image)


def _read_cut_out(image: Image.Image) -> Reading | None:
    # Imported here, so that the paper's method does not wait for OpenCV to load.

    from emberwatch.leaves.finding import find_leaf
    from emberwatch.leaves.pose import PosedLeaf
    from emberwatch.leaves.shape import shape_of

    pixels = np.asarray(_within(image, _LARGEST_SIDE))
    cover = find_leaf(pixels)
    if cover is None:
        return None
    leaf = PosedLeaf.cut_from(pixels, cover)
    groups = *embed(leaf.upright(VIEW_SIDE)), *shape_of(leaf)
    return Reading(np.concatenate(groups, dtype=np.float32), leaf.box)


def _read_whole(image: Image.Image) -> Reading:

    middle = ImageOps.fit(image, (VIEW_SIDE, VIEW_SIDE), Image.Resampling.BILINEAR)
    seen = np.concatenate(embed(np.asarray(middle)))
    missing = sum(RECIPES[Method.BEST].lengths) - len(seen)
    return Reading(np.pad(seen, (0, missing), constant_values=np.nan))


def _within(image: Image.Image, side: int) -> Image.Image:
    scale = side / max(image.size)
    if scale >= 1:
        return image
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    return image.resize(size, Image.Resampling.BILINEAR, reducing_gap=2.0)
