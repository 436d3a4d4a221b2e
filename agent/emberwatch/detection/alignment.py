"""Lays one picture of a scene over another, and finds where they differ."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from emberwatch.pictures.shift import Plane, shift_between

SIDE = 112
CELLS = 14

# Differences in 8-bit levels: what re-encoding adds anywhere, and as a share of an edge's height.
_NOISE = 9.0
_EDGE_SLACK = 0.22
_PIXELS_PER_CHANGE = 4
# Shifted copies are filled with black, or wrap around, this far beyond the overlap.
_SEAM = 2


@dataclass(frozen=True)
class Difference:
    """Cells of the new picture, as (rows, columns)."""

    changed: NDArray[np.bool_]
    # Mostly outside the old picture.
    unseen: NDArray[np.bool_]


def sketch_of(view: Image.Image) -> Image.Image:
    """Small and smooth enough that grain and compression hardly show."""
    return view.resize((SIDE, SIDE), Image.Resampling.BOX).filter(ImageFilter.GaussianBlur(0.8))


def difference(new: Image.Image, old: Image.Image) -> Difference:
    """Compares two sketches, allowing for a small shift, zoom or turn, and for exposure."""
    warp = _aligning_warp(new.convert("L"), old.convert("L"))
    seen = _overlap(warp)
    ours, theirs = np.asarray(new, np.float32), np.asarray(_warped(old, warp), np.float32)
    if seen.any():
        gain = (ours[seen].mean(0) + 8) / (theirs[seen].mean(0) + 8)
        theirs = np.minimum(theirs * gain.clip(0.8, 1.25), 255)
    padded = np.pad(theirs, ((1,), (1,), (0,)), "edge")
    around = np.lib.stride_tricks.sliding_window_view(padded, (SIDE, SIDE), (0, 1))
    edges = (around.max((0, 1)) - around.min((0, 1))).max(0)
    changed = (np.abs(ours - theirs).max(2) > _NOISE + _EDGE_SLACK * edges) & seen
    return Difference(
        changed=_per_cell(changed) >= _PIXELS_PER_CHANGE,
        unseen=_per_cell(~seen) > 0.6 * (SIDE // CELLS) ** 2,
    )


def _per_cell(pixels: NDArray[np.bool_]) -> NDArray[np.int64]:
    counts: NDArray[np.int64] = pixels.reshape(CELLS, -1, CELLS, SIDE // CELLS).sum((1, 3))
    return counts


def _warped(image: Image.Image, warp: Plane) -> Image.Image:
    coefficients = warp.ravel().tolist()
    return image.transform(
        image.size, Image.Transform.AFFINE, coefficients, Image.Resampling.BILINEAR
    )


# Each pixel's centre, as (x, y, 1).
_POINTS = np.stack([*(np.mgrid[:SIDE, :SIDE][::-1] + 0.5), np.ones((SIDE, SIDE))], 2, dtype="f4")


def _overlap(warp: Plane) -> NDArray[np.bool_]:
    there = np.abs(_POINTS @ warp.T - SIDE / 2)
    inside: NDArray[np.bool_] = np.maximum(there[..., 0], there[..., 1]) < SIDE / 2 - _SEAM
    inside[:_SEAM] = inside[-_SEAM:] = inside[:, :_SEAM] = inside[:, -_SEAM:] = False
    return inside


def _aligning_warp(new: Image.Image, old: Image.Image) -> Plane:
    """The 2 x 3 map from new to old: phase correlation, then Lucas-Kanade steps."""
    ours = np.asarray(new, np.float32)
    y, x = shift_between(np.asarray(old, np.float32), ours)
    warp = np.array([[1, 0, x], [0, 1, y]], np.float32)
    down, across = np.asarray(np.gradient(ours))
    slopes = np.concatenate([across[..., None] * _POINTS, down[..., None] * _POINTS], 2)
    for _ in range(10):
        inside = _overlap(warp)
        if inside.mean() < 0.5:
            break
        error = (ours - np.asarray(_warped(old, warp), np.float32))[inside]
        error -= np.median(error)
        # What is really new in the picture must not pull the alignment.
        rows = slopes[inside]
        trusted = rows / (1 + (error[:, None] / 20) ** 2)
        step = np.linalg.solve(trusted.T @ rows + 100 * np.eye(6), trusted.T @ error).reshape(2, 3)
        warp += step
        if np.abs(step * (SIDE, SIDE, 1)).max() < 0.05:
            break
    return warp
