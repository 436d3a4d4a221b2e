"""How Texture Browsing finds repeating patterns in its Gabor maps, along one direction."""

import math
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emberwatch.descriptors.gabor import ORIENTATIONS

RADIUS = 127
MOST_IRREGULAR = 0.14
COLUMNS_IN_CACHE = 8


class Candidate(NamedTuple):
    """A map that repeats. `spacing` is the mean and the deviation of its peaks' gaps."""

    scale: int
    orientation: int
    spacing: tuple[float, float]
    contrast: float


class Periodicity(NamedTuple):
    """The clearest pattern's scale (1 to 4, or -1 for none), and how far the maps agree."""

    scale: int
    credit: float


def periodicity(maps: NDArray[np.uint8], degrees: int) -> Periodicity:
    """`maps` is height x width x 24, by scale and then orientation."""
    found = (_candidate(index, profile) for index, profile in enumerate(_profiles(maps, degrees)))
    kept, loose = _agreeing([candidate for candidate in found if candidate])
    if not kept:
        return Periodicity(-1, 0)
    credit = sum(0.2 if loose else _credit(candidate, kept) for candidate in kept)
    return Periodicity(max(kept, key=lambda candidate: candidate.contrast).scale + 1, credit)


def _profiles(maps: NDArray[np.uint8], degrees: int) -> NDArray[np.float64]:
    """Per map, the column means of the rotated map within a circle about its centre."""
    height, width, count = maps.shape
    half = int(0.625 * width) // 2
    down = np.arange(max(-RADIUS, -(height // 2)), min(RADIUS + 1, height - height // 2))
    profiles = np.empty((2 * half, count))
    for start in range(0, 2 * half, COLUMNS_IN_CACHE):
        across = np.arange(start, min(start + COLUMNS_IN_CACHE, 2 * half))[:, None] - half
        within = (down**2 + across**2 <= RADIUS**2)[:, None, :].astype(np.float32)
        sums = (within @ _rotated(maps, down, across, degrees))[:, 0].astype(np.float64)
        profiles[start : start + COLUMNS_IN_CACHE] = sums / within.sum(axis=2)
    return profiles.T


def _rotated(
    maps: NDArray[np.uint8], down: NDArray[np.intp], across: NDArray[np.intp], degrees: int
) -> NDArray[np.uint8]:
    """Bilinear samples at offsets from the centre, placed in float32 as the reference does."""
    height, width, count = maps.shape
    angle = np.float32(math.radians(degrees))
    sine, cosine = np.float32(math.sin(angle)), np.float32(math.cos(angle))
    y, x = down.astype(np.float32), across.astype(np.float32)
    row_part, row = np.modf(y * cosine - x * sine + height // 2)
    column_part, column = np.modf(y * sine + x * cosine + width // 2)
    corner = row.astype(np.intp) * width + column.astype(np.intp)
    corners = corner[..., None] + [0, 1, width, width + 1]
    p, q = row_part.astype(np.float64), column_part.astype(np.float64)
    weights = np.stack([(1 - p) * (1 - q), (1 - p) * q, p * (1 - q), p * q], axis=-1)
    values = weights[..., None, :] @ maps.reshape(-1, count).take(corners, axis=0, mode="clip")
    # Just outside the top or left border a fraction is negative, and the value may wrap.
    samples: NDArray[np.uint8] = (values[..., 0, :] + 0.5).astype(np.int32).astype(np.uint8)
    samples[(row < 0) | (row > height - 2) | (column < 0) | (column > width - 2)] = 255
    return samples


def _candidate(index: int, profile: NDArray[np.float64]) -> Candidate | None:
    lit = np.flatnonzero(profile)
    if len(lit) < 2:
        return None
    similarity = _self_similarity(profile[lit[0] : lit[-1] + 1])
    middle = similarity[1:-1]
    peaks = 1 + np.flatnonzero((middle > similarity[:-2]) & (middle > similarity[2:]))
    gaps = np.diff(peaks)
    if len(peaks) < 3 or gaps.std() / gaps.mean() >= MOST_IRREGULAR:
        return None
    valleys = [similarity[left:right].min() for left, right in pairwise(peaks)]
    contrast = similarity[peaks].mean() - np.mean(valleys)
    return Candidate(*divmod(index, ORIENTATIONS), (gaps.mean(), gaps.std()), contrast)


def _self_similarity(profile: NDArray[np.float64]) -> NDArray[np.float64]:
    """The cosine between the profile and itself shifted, from the most negative lag up."""
    lags = int(0.75 * (len(profile) - 2) + 0.5) + 1
    products = np.correlate(profile, profile, "full")[len(profile) - 1 :]
    heads, tails = (np.cumsum(squares)[::-1] for squares in (profile**2, profile[::-1] ** 2))
    cosines = (products / (np.sqrt(heads) * np.sqrt(tails)))[:lags]
    return np.concatenate([cosines[:0:-1], cosines])


def _agreeing(candidates: list[Candidate]) -> tuple[list[Candidate], bool]:
    """The largest group with a like spacing; or all of them, and True, if none are alike."""
    if len(candidates) < 3:
        return candidates, any(math.dist(a.spacing, b.spacing) > 4 for a, b in pairwise(candidates))
    clusters = [[candidate] for candidate in candidates]
    centres = [candidate.spacing for candidate in candidates]
    while len(clusters) > 2:
        pairs = combinations(range(len(clusters)), 2)
        gap, first, second = min((math.dist(centres[a], centres[b]), a, b) for a, b in pairs)
        if gap >= 2:
            break
        m, n = len(clusters[first]), len(clusters[second])
        (x0, y0), (x1, y1) = centres[first], centres.pop(second)
        centres[first] = (m * x0 + n * x1) / (m + n), (m * y0 + n * y1) / (m + n)
        clusters[first] += clusters.pop(second)
    if len(clusters) == len(candidates):
        return candidates, True
    largest = max(clusters, key=len)
    return sorted(largest), False


def _credit(candidate: Candidate, kept: list[Candidate]) -> float:
    """1 if a neighbouring filter agrees, 0.5 if one of the same scale or orientation does."""
    steps = {
        (abs(other.scale - candidate.scale), abs(other.orientation - candidate.orientation))
        for other in kept
        if other is not candidate
    }
    if steps & {(0, 1), (0, ORIENTATIONS - 1), (1, 0)}:
        return 1
    return 0.5 if any(0 in step for step in steps) else 0.2
