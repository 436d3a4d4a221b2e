"""Numbers for a blade's outline that do not change when it is turned, mirrored or enlarged."""

import cv2
import numpy as np

from emberwatch.leaves.pose import PosedLeaf, outlines
from emberwatch.leaves.svm import Array

_POINTS = 1024
# Lengths along the outline, in points: from one tooth to a whole side.
_SPANS = np.array([4, 8, 16, 32, 64, 128, 256])
_BLURS = np.array([1.5, 3, 6, 12, 24, 48])
# The first harmonics are kept singly, and the rest in bands that start at these.
_BAND_STARTS = [12, 16, 22, 30, 42, 60, 85, 120, 170]
_QUANTILES = np.array([0.01, 0.03, 0.08, 0.16, 0.3, 0.5, 0.7, 0.84, 0.92, 0.97, 0.99])
# Slices across the midrib are thinnest at tip and base, where species differ most.
_SLICES = (1 - np.cos(np.linspace(0, np.pi, 21))) / 2
_TINY = 1e-6


def shape_of(leaf: PosedLeaf) -> tuple[Array, Array, Array]:
    """The lobes, the margin and the proportions."""
    pieces = outlines(leaf.cover)
    largest = max(pieces, key=cv2.contourArea)
    points = _evenly_spaced(leaf.turned(largest))
    return _lobes(points), _margin(points), _proportions(leaf, np.concatenate(pieces))


def _evenly_spaced(outline: Array) -> Array:
    """Points x + iy one unit apart. Smoothed first, as pixel steps lengthen a slanting edge."""
    smooth = np.convolve(np.pad(outline, (2, 3), "wrap"), np.array([1, 4, 6, 4, 1]) / 16, "valid")
    walked = np.concatenate([[0], np.cumsum(np.abs(np.diff(smooth)))])
    points = np.interp(np.linspace(0, walked[-1], _POINTS, endpoint=False), walked, smooth)
    return np.asarray((points - points.mean()) * _POINTS / (walked[-1] + _TINY))


def _lobes(points: Array) -> Array:
    """How far, and in what rhythm, the outline bulges from its own chords and from its centre."""
    here, spans = np.arange(_POINTS), _SPANS[:, None]
    before, after = points[here - spans], points[(here + spans) % _POINTS]
    chords = np.abs(after - before)
    bulges = ((points - before) * np.conj(after - before)).imag / (chords + _TINY)
    radii = np.abs(points) / (np.abs(points).mean() + _TINY)
    signals = np.vstack([bulges / (2 * spans), chords / (2 * spans), radii])
    spectrum = np.abs(np.fft.rfft(signals)) / _POINTS
    bands = np.sqrt(np.add.reduceat(spectrum**2, _BAND_STARTS, axis=1))
    harmonics = spectrum[:, : _BAND_STARTS[0]]
    return np.hstack([np.sqrt(harmonics), np.log(bands + 1e-4), _spread(signals)]).ravel()


def _margin(points: Array) -> Array:
    """At each fineness: the curvature, the number of teeth, their depth and their lean."""
    frequencies, blurs = np.fft.fftfreq(_POINTS) * 2 * np.pi, _BLURS[:, None]
    slope = np.fft.fft(points) * 1j * frequencies
    fine = slope * np.exp(-0.5 * (frequencies * blurs) ** 2)
    heading, change = np.fft.ifft(fine), np.fft.ifft(fine * 1j * frequencies)
    course = np.fft.ifft(slope * np.exp(-0.5 * (frequencies * 2.5 * blurs) ** 2))
    curvature = (np.conj(heading) * change).imag / (np.abs(heading) ** 2 + _TINY) * blurs
    swerve = np.angle(heading * np.conj(course))
    teeth = np.log1p(np.count_nonzero(np.diff(curvature > 0), axis=1))
    depth = np.log(_spread(np.abs(swerve))[:, 4:10] + 0.003)
    bends = np.arcsinh(20 * _spread(curvature)[:, 1:-1])
    return np.column_stack([bends, teeth, depth, _lean(swerve, course)]).ravel()


def _lean(swerve: Array, course: Array) -> Array:
    """Saw teeth point to the tip, so their slopes are skewed, in opposite senses on each side."""
    swerve = np.clip(swerve, -0.4, 0.4)
    skew = np.abs((np.sign(course.imag) * swerve * swerve * swerve).mean(axis=1))
    return np.asarray(np.sqrt(skew) / ((swerve**2).mean(axis=1) ** 0.75 + _TINY))


def _proportions(leaf: PosedLeaf, edge: Array) -> Array:
    """The width at each height, also with no regard to which end is up, and the hull's fit."""
    heights = leaf.turned(cv2.findNonZero((leaf.cover > 127).view(np.uint8))).imag
    area, length = len(heights), np.ptp(heights) + 1
    slices = np.histogram((heights - heights.min() + 0.5) / length, _SLICES)[0]
    widths = np.log((slices + 2) / np.diff(_SLICES) / area)
    hull = cv2.convexHull(edge)
    sides = sorted(cv2.minAreaRect(hull)[1])
    sizes = np.array([cv2.contourArea(hull), cv2.arcLength(hull, True) ** 2, *np.square(sides)])
    paired = widths + widths[::-1], np.abs(widths - widths[::-1])
    return np.concatenate([widths + np.log(area / length**2), *paired, np.log((sizes + 1) / area)])


def _spread(signals: Array) -> Array:
    return np.sort(signals, axis=1)[:, (_QUANTILES * _POINTS).astype(int)]
