"""Finding one leaf on a plain ground, which may be a sheet that covers only part of the photo."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from emberwatch.descriptors.extractor import Pixels
from emberwatch.leaves.ground import (
    GROUND_TOLERANCE,
    Floats,
    Ground,
    Mask,
    contrast_between,
    tones_of,
)

# How much of each pixel is leaf, 0 to 255.
Cover = NDArray[np.uint8]

# The search runs on a picture of this longer side; only the edge is traced in full.
_SEARCH_SIDE = 160
# The least share of the picture that a leaf, and that its ground, may cover.
_SMALLEST_LEAF = 0.0015
_SMALLEST_GROUND = 0.08
# Fewer have no outline to measure.
_FEWEST_PIXELS = 50
# The most contrast that paper shows in the shadow of a hand or phone.
_SHADED_PAPER = 0.2
# In logarithmic lightness: no leaf is this much lighter than light paper.
_FAR_LIGHTER = 0.35
# The least share of a leaf's surroundings that must be ground.
_ENCLOSURE = 0.6
_ENCLOSURE_ON_SHEET = 0.75
_NEIGHBOURS = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class _Sighting:
    """A leaf in the small picture."""

    ground: Ground
    mask: Mask
    # The contrast at which the leaf ends.
    edge: float
    enclosure: float


def find_leaf(pixels: Pixels) -> Cover | None:
    """None if no leaf stands out from a plain ground."""
    height, width = pixels.shape[:2]
    scale = _SEARCH_SIDE / max(height, width)
    size = max(8, round(width * scale)), max(8, round(height * scale))
    tones = tones_of(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
    sighting = _on_sheet(tones) or _on_backdrop(tones)
    return None if sighting is None else _traced(pixels, sighting)


def _on_sheet(tones: Floats) -> _Sighting | None:
    """Take the lightest part of the middle for paper, and look within that paper's edges."""
    height, width = tones.shape[1:]
    middle = np.zeros((height, width), bool)
    middle[height // 5 : -height // 5, width // 5 : -width // 5] = True
    seed = middle & (tones[0] >= np.quantile(tones[0][middle], 0.8))
    ground = Ground.grown_from(tones, seed)
    contrast = ground.contrast(tones)
    paper = _large_parts(contrast < _SHADED_PAPER)
    if paper.mean() < _SMALLEST_GROUND:
        return None
    sheet = _hull(paper)
    sighting = _sighting(tones, ground, contrast, sheet)
    if sighting is None or sighting.enclosure < _ENCLOSURE_ON_SHEET:
        return None
    return None if _is_spot_or_bay(tones, sighting.mask, sheet) else sighting


def _is_spot_or_bay(tones: Floats, mask: Mask, sheet: Mask) -> bool:
    """A pale or very large leaf also looks like a sheet, with its spots and bays as leaves."""
    if np.median(tones[0][mask]) > np.median(tones[0][sheet]) + _FAR_LIGHTER:
        return True
    if mask.sum() < 0.01 * sheet.sum() and not _is_sheet_of_paper(sheet):
        return True
    beyond = _grown(sheet, 3) & ~_grown(sheet, 1)
    if not (beyond.any() and (mask & _grown(~sheet, 1)).any()):
        return False
    change = np.median(tones[:, mask], axis=1) - np.median(tones[:, beyond], axis=1)
    return bool(np.linalg.norm(change) < 2 * GROUND_TOLERANCE)


def _is_sheet_of_paper(mask: Mask) -> bool:
    """A leaf fills at most 85% of the rectangle around it, unless it is a narrow blade."""
    short, long = sorted(cv2.minAreaRect(cv2.findNonZero(mask.view(np.uint8)))[1])
    return bool(mask.sum() > 0.88 * (short + 1) * (long + 1) and long < 2.4 * short)


def _on_backdrop(tones: Floats) -> _Sighting | None:
    """Take the colour along the picture's border for the ground."""
    border = _border(tones.shape[1:])
    ground = Ground.grown_from(tones, border)
    contrast = ground.contrast(tones)
    if (contrast[border] < GROUND_TOLERANCE).mean() < _ENCLOSURE:
        return None
    sighting = _sighting(tones, ground, contrast, np.ones_like(border))
    return None if sighting is None or _is_sheet_of_paper(sighting.mask) else sighting


def _sighting(tones: Floats, ground: Ground, contrast: Floats, within: Mask) -> _Sighting | None:
    """The main thing on the ground; its edge is half-way between the two."""
    edge = 1.5 * GROUND_TOLERANCE
    mask = _main_thing(tones, within & (contrast > edge), within)
    if mask is not None:
        edge = _edge_contrast(ground, contrast[mask])
        mask = _main_thing(tones, within & (contrast > edge), within)
    if mask is None:
        return None
    around = _grown(mask, 4) & ~_grown(mask, 1)
    enclosure = float((within & (contrast < 0.9 * edge))[around].mean()) if around.any() else 0
    return _Sighting(ground, mask, edge, enclosure) if enclosure >= _ENCLOSURE else None


def _edge_contrast(ground: Ground, leaf_contrasts: Floats) -> float:
    """No higher than a deep shadow's, which on coloured paper is also tinted."""
    deep_shadow = 0.27 + 0.2 * ground.saturation
    return float(np.clip(0.5 * np.quantile(leaf_contrasts, 0.6), GROUND_TOLERANCE, deep_shadow))


def _main_thing(tones: Floats, differs: Mask, within: Mask) -> Mask | None:
    """The part that is large, central and clear of the sheet's edge, with its loose pieces."""
    count, labels = cv2.connectedComponents(_grown(differs, 1).view(np.uint8))
    parts = labels[differs]

    def total(values: NDArray[Any]) -> NDArray[Any]:
        return np.bincount(parts, values[differs], count)

    rim = _grown(~within, 1) | _border(within.shape)
    areas, on_rim = total(differs), total(rim) / np.maximum(total(_grown(~differs, 1) | rim), 1)
    scores = total(_centrality(within.shape)) * np.clip(1 - 2.5 * on_rim, 0, 1)
    scores = scores * (areas >= _SMALLEST_LEAF * differs.size)
    if not scores.any():
        return None
    # Leaflets whose stalk is too thin to see are alike in size and colour; a coin or label is not.
    main = scores.argmax()
    colours = np.array([total(tone) for tone in tones]).T / np.maximum(areas, 1)[:, None]
    alike = np.linalg.norm((colours - colours[main]) * (0.5, 1, 1), axis=1) < 0.15
    pieces = alike & (scores >= 0.25 * scores[main]) & (on_rim <= on_rim[main])
    return np.asarray(pieces[labels] & differs)


def _traced(pixels: Pixels, sighting: _Sighting) -> Cover | None:
    """The sighting at full size, with a soft edge that keeps teeth finer than a pixel."""
    height, width = pixels.shape[:2]
    near = _resized(_grown(sighting.mask, 2), width, height)
    x, y, box_width, box_height = cv2.boundingRect(near.view(np.uint8))
    window = np.s_[y : y + box_height, x : x + box_width]
    contrast = contrast_between(tones_of(pixels[window]), sighting.ground.tones(near.shape, window))
    cover = np.clip((contrast / sighting.edge - 0.75) * (255 / 0.5), 0, 255).astype(np.uint8)
    cover[~near[window]] = 0
    solid = (cover > 127) | _blemishes(cover > 127, contrast)
    cover[solid] = np.maximum(cover[solid], 128)
    cover[~_grown(~solid, 1)] = 255
    whole = np.zeros((height, width), np.uint8)
    whole[window] = cover
    return whole if solid.sum() >= _FEWEST_PIXELS else None


def _blemishes(mask: Mask, contrast: Floats) -> Mask:
    """The holes that are glints or pale spots, and not gaps through which the ground shows."""
    outside = np.pad(~mask, 1, constant_values=True)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(outside.view(np.uint8), connectivity=4)
    areas, inner = stats[:, cv2.CC_STAT_AREA], labels[1:-1, 1:-1]
    showing = np.bincount(inner[contrast < GROUND_TOLERANCE], minlength=len(areas))
    blemish = (showing < 0.1 * areas) | (areas < 0.001 * mask.sum())
    blemish[[0, labels[0, 0]]] = False
    return np.asarray(blemish[inner])


def _large_parts(mask: Mask) -> Mask:
    _, labels = cv2.connectedComponents(mask.view(np.uint8), connectivity=4)
    areas = np.bincount(labels[mask], minlength=1)
    return np.asarray((areas > 0.15 * areas.max())[labels])


def _hull(mask: Mask) -> Mask:
    outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    filled = np.zeros(mask.shape, np.uint8)
    cv2.fillConvexPoly(filled, cv2.convexHull(np.concatenate(outlines)), 1)
    return filled.view(bool)


def _grown(mask: Mask, steps: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), _NEIGHBOURS, iterations=steps).view(bool)


def _resized(mask: Mask, width: int, height: int) -> Mask:
    nearest = cv2.INTER_NEAREST_EXACT
    return cv2.resize(mask.view(np.uint8), (width, height), interpolation=nearest).view(bool)


def _border(shape: tuple[int, ...]) -> Mask:
    border = np.ones(shape, bool)
    border[1:-1, 1:-1] = False
    return border


def _centrality(shape: tuple[int, ...]) -> NDArray[Any]:
    down, across = (np.exp(-2 * np.linspace(-1, 1, length) ** 2) for length in shape)
    return np.outer(down, across)
