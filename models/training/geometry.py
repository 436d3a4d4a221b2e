"""Crops, flips and pastes that carry a sample's regions along."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from emberwatch.descriptors.extractor import Pixels
from emberwatch.verdicts import Box
from models.training.samples import Known, Region, Sample

Alpha = NDArray[np.float32]


def resized(pixels: Pixels, width: int, height: int) -> Pixels:
    shrinking = width < pixels.shape[1] and height < pixels.shape[0]
    method = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    return cv2.resize(pixels, (max(width, 1), max(height, 1)), interpolation=method)


def window(pixels: Pixels, box: Box) -> Pixels:
    """A view of the pixels under `box`, never empty."""
    height, width = pixels.shape[:2]
    left, top = min(int(box.x0 * width), width - 1), min(int(box.y0 * height), height - 1)
    right, bottom = max(round(box.x1 * width), left + 1), max(round(box.y1 * height), top + 1)
    return pixels[top:bottom, left:right]


def random_box(rng: Generator, area: float, aspect: float = 1.0) -> Box:
    width, height = min((area * aspect) ** 0.5, 1.0), min((area / aspect) ** 0.5, 1.0)
    left, top = rng.uniform(0, 1 - width), rng.uniform(0, 1 - height)
    return Box(left, top, left + width, top + height)


def cropped(sample: Sample, crop: Box) -> Sample:
    """A region that is mostly cut away can no longer be counted on."""
    width, height = crop.x1 - crop.x0, crop.y1 - crop.y0
    whole = Box(-crop.x0 / width, -crop.y0 / height, (1 - crop.x0) / width, (1 - crop.y0) / height)
    regions = []
    for region in sample.regions:
        if seen := region.box.shared_with(crop):
            needed = 0.4 if region.known is Known.BOXED else 0.7
            known = region.known if seen.area >= needed * region.box.area else Known.MAYBE
            regions.append(Region(region.kind, seen.inside(whole), known))
    return replace(sample, pixels=window(sample.pixels, crop), regions=tuple(regions))


def mirrored(sample: Sample) -> Sample:
    regions = tuple(
        replace(r, box=Box(1 - r.box.x1, r.box.y0, 1 - r.box.x0, r.box.y1)) for r in sample.regions
    )
    return replace(sample, pixels=cv2.flip(sample.pixels, 1), regions=regions)


def pasted(scene: Sample, patch: Sample, where: Box, alpha: Alpha | None = None) -> Sample:
    """`patch` scaled into `where`; `alpha`, of any size, is its opacity."""
    pixels = scene.pixels.copy()
    target = window(pixels, where)
    height, width = target.shape[:2]
    source = resized(patch.pixels, width, height)
    if alpha is None:
        target[:] = source
    else:
        opacity = cv2.resize(alpha, (width, height), interpolation=cv2.INTER_AREA)
        target[:] = cv2.blendLinear(source, target, opacity, 1 - opacity)
    moved = tuple(replace(region, box=region.box.inside(where)) for region in patch.regions)
    return replace(scene, pixels=pixels, regions=scene.regions + moved)


def feathered(edge: float, side: int = 48) -> Alpha:
    """Opacity that fades to nothing over the outer `edge` of each side."""
    ramp = np.clip((1 - np.abs(np.linspace(-1, 1, side, dtype=np.float32))) / (2 * edge), 0, 1)
    return np.outer(ramp, ramp)
