"""From a picture to the numbers that a model is trained on and asked about."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageOps

from emberwatch.descriptors.extractor import Vector
from emberwatch.descriptors.registry import get_extractor
from emberwatch.leaves.embedding import embed_leaf, embed_scene
from emberwatch.leaves.methods import Method
from emberwatch.pictures.picture import VIEW_SIDE, shrunk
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


_SUBJECT, _SHAPE = 1152, (480, 102, 64)
RECIPES = {
    # PHOG, HAAR.
    Method.PAPER: Recipe(1, 256, (315, 75), (0.42, 0.17), cost=8, gamma=2),
    # Appearance, texture, subject; then the shape's lobes, margin and proportions.
    Method.BEST: Recipe(
        1, 720, (1152, 464, _SUBJECT, *_SHAPE), (1, 0.8, 1.5, 0.5, 0.5, 0.15), cost=100, gamma=0.3
    ),
}
_PAPER_SIDE = 256
_LARGEST_SIDE = 1024


@dataclass(frozen=True)
class Reading:
    """A cut-out leaf has a `box` and no subject; a whole photo no shape. What is missing is NaN."""

    vector: Vector
    box: Box | None = None


def read_leaf(image: Image.Image, method: Method, cut_out: bool) -> Reading:
    """`cut_out` asks the best method to look for one leaf on a plain ground first."""
    if method is Method.PAPER:
        pixels = np.asarray(shrunk(image, _PAPER_SIDE, Image.Resampling.BILINEAR))
        return Reading(
            np.hstack([get_extractor(name).extract(pixels) for name in ("PHOG", "HAAR")])
        )
    return (_read_cut_out(image) if cut_out else None) or _read_whole(image)


def _read_cut_out(image: Image.Image) -> Reading | None:
    # Imported here, so that the paper's method does not wait for OpenCV to load.

    from emberwatch.leaves.finding import find_leaf
    from emberwatch.leaves.pose import PosedLeaf
    from emberwatch.leaves.shape import shape_of

    pixels = np.asarray(shrunk(image, _LARGEST_SIDE, Image.Resampling.BILINEAR))
    cover = find_leaf(pixels)
    if cover is None:
        return None
    leaf = PosedLeaf.cut_from(pixels, cover)
    groups = embed_leaf(leaf.upright(VIEW_SIDE)), _missing(_SUBJECT), *shape_of(leaf)
    return Reading(np.concatenate(groups, dtype=np.float32), leaf.box)


def _read_whole(image: Image.Image) -> Reading:
    middle = ImageOps.fit(image, (VIEW_SIDE, VIEW_SIDE), Image.Resampling.BILINEAR)
    groups = *embed_scene(np.asarray(middle)), _missing(sum(_SHAPE))
    return Reading(np.concatenate(groups, dtype=np.float32))


def _missing(length: int) -> Vector:
    return np.full(length, np.nan)
