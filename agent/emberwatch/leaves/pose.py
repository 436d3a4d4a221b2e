"""Standing a found leaf upright, without its stalk, at one size and in one light."""

from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from emberwatch.descriptors.extractor import Pixels
from emberwatch.leaves.finding import Cover
from emberwatch.verdicts import Box

_ANGLES = 360
_RADII = 24
# Whatever is thinner than this share of the blade's greatest thickness may be stalk.
_STALK_THICKNESS = 0.14
_MARGIN = 1.06
_PAD = 2


@dataclass(frozen=True)
class PosedLeaf:
    """A leaf's blade, cut from its photo."""

    pixels: Pixels
    cover: Cover
    # Of length 1: multiplying a point x + iy by it stands the midrib upright, heavy end down.
    turn: complex
    # Where the leaf lay in the photo.
    box: Box

    @classmethod
    def cut_from(cls, pixels: Pixels, cover: Cover) -> Self:
        x, y, width, height = cv2.boundingRect(_solid(cover))
        box = Box(*(np.array([x, y, x + width, y + height]) / (cover.shape[::-1] * 2)).tolist())
        window = np.s_[max(0, y - _PAD) : y + height + _PAD, max(0, x - _PAD) : x + width + _PAD]
        lit = _in_daylight(pixels[window], cover[window])
        blade = _without_stalk(np.pad(cover[window], _PAD))
        padded = np.pad(lit, ((_PAD, _PAD), (_PAD, _PAD), (0, 0)))
        return cls(padded, blade, _upright_turn(blade), box)

    def turned(self, points: NDArray[Any]) -> NDArray[np.complex128]:
        """Points (x, y) of the cut-out, as x + iy on the upright blade."""
        return np.asarray(_as_complex(points) * self.turn)

    def upright(self, side: int) -> Pixels:
        """The blade, filling a white square."""
        edge = self.turned(np.concatenate(outlines(self.cover)))
        middle = complex(edge.real.min() + edge.real.max(), edge.imag.min() + edge.imag.max()) / 2
        extent = (max(np.ptp(edge.real), np.ptp(edge.imag)) + 1) * _MARGIN
        # Turned at full size and reduced afterwards, as a warp that shrinks would alias.
        full = max(side, round(extent))
        turn = self.turn * full / extent
        shift = (1 + 1j) * (full - 1) / 2 - middle * full / extent
        warp = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
        ink = cv2.multiply(~self.pixels, cv2.merge([self.cover] * 3), scale=1 / 255)
        square = cv2.warpAffine(ink, warp, (full, full))
        return ~np.asarray(cv2.resize(square, (side, side), interpolation=cv2.INTER_AREA), np.uint8)


def outlines(cover: Cover) -> list[NDArray[Any]]:
    """The outer edge of each piece, as points (x, y)."""
    return list(cv2.findContours(_solid(cover), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0])


def _solid(cover: Cover) -> NDArray[np.uint8]:
    return (cover > 127).view(np.uint8)


def _as_complex(points: NDArray[Any]) -> NDArray[np.complex128]:
    return points.astype(np.float64).view(np.complex128).ravel()


def _in_daylight(pixels: Pixels, cover: Cover) -> Pixels:
    """White paper tells the light's colour and strength, which are then taken out."""
    step = 1 + min(cover.shape) // 64
    sample, covered = pixels[::step, ::step], cover[::step, ::step]
    if (sample[covered > 127] > 245).sum() > 1.5 * (covered > 127).sum():
        # A white silhouette would vanish on the white square.
        return ~pixels
    if covered.all():
        return pixels
    paper = np.quantile(sample[covered == 0], 0.75, axis=0) + 1
    neutral, light = 8 * (paper.min() / paper.max() - 0.63), paper.mean() / 50 - 1
    gains = (245 / paper) ** (np.clip(neutral, 0, 1) * np.clip(light, 0, 1))
    return np.asarray(cv2.transform(pixels, np.diag(gains)), np.uint8)


def _without_stalk(cover: Cover) -> Cover:
    """Stalks are picked at any length and bend any way, which would decide size and pose."""
    depth = cv2.distanceTransform(_solid(cover), cv2.DIST_L2, 5)
    radius = _STALK_THICKNESS * float(depth.max())
    from_core = cv2.distanceTransform((depth <= radius).view(np.uint8), cv2.DIST_L2, 5)
    thin = (cover > 0) & (from_core > radius + 1.5)
    reach = from_core * thin
    if reach.max() <= 5 * radius:
        return cover
    _, labels = cv2.connectedComponents(thin.view(np.uint8))
    stalk = labels == labels.flat[reach.argmax()]
    return cover * ~stalk if stalk.sum() < 0.25 * np.count_nonzero(depth) else cover


def _upright_turn(cover: Cover) -> complex:
    moments = cv2.moments(cover)
    centre = complex(moments["m10"], moments["m01"]) / moments["m00"]
    edge = _as_complex(np.concatenate(outlines(cover))) - centre
    stretch = complex(moments["mu20"] - moments["mu02"], 2 * moments["mu11"])
    stretch /= moments["mu20"] + moments["mu02"] + 1
    turn = complex(1j * np.exp(-1j * _midrib(cover, centre, np.abs(edge).max() + 1, stretch)))
    heights = (edge * turn).imag
    return turn if heights.max() < -heights.min() else -turn


def _midrib(cover: Cover, centre: complex, reach: float, stretch: complex) -> float:
    """The angle of the best mirror line; an oval has two, and `stretch` favours the longer."""
    flags = cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS
    rings = cv2.warpPolar(cover, (_RADII, _ANGLES), (centre.real, centre.imag), reach, flags) / 255
    radii = np.arange(_RADII) + 0.5
    # A ring convolved with itself peaks at twice the angle of its mirror line.
    overlap = np.fft.irfft(np.fft.rfft(rings, axis=0) ** 2 @ radii) / (1 + (rings**2 @ radii).sum())
    doubled = np.arange(_ANGLES) * (2 * np.pi / _ANGLES)
    along = (stretch * np.exp(-1j * doubled)).real
    return float(doubled[np.argmax(overlap + 0.6 * along * np.abs(along))]) / 2
