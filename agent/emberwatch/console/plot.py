"""Positions laid out on a plain grid of latitude and longitude: a map that needs no tiles."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from emberwatch.journal.pictures import Position
from emberwatch.verdicts import Verdict

WIDTH, HEIGHT, MARGIN = 1100, 520, 60
METRES_PER_DEGREE = 111_195
# What a single position, or a hovering drone, is shown in: about 100 m.
SMALLEST_SPAN = 0.001
DRAWING_ORDER: tuple[str, ...] = (Verdict.CLEAR, Verdict.SMOKE, Verdict.FIRE)


class Mark(NamedTuple):
    x: int
    y: int
    verdict: str
    picture: int


class ScaleBar(NamedTuple):
    length: int
    text: str


@dataclass(frozen=True)
class Plot:
    """In pixels from the top left. Grid lines are a coordinate and its label."""

    marks: list[Mark]
    meridians: list[tuple[int, str]]
    parallels: list[tuple[int, str]]
    bar: ScaleBar
    width: int = WIDTH
    height: int = HEIGHT


@dataclass(frozen=True)
class Axis:
    """`scale` is pixels per degree, negative where degrees grow upwards."""

    centre: float
    scale: float
    length: int

    def pixel(self, degrees: float) -> int:
        return round(self.length / 2 + (degrees - self.centre) * self.scale)

    def grid(self, limit: int, hemispheres: str) -> list[tuple[int, str]]:
        step, reach = _round_down(260 / abs(self.scale)), (self.length / 2 - 40) / abs(self.scale)
        first, last = (self.centre - reach) / step, (self.centre + reach) / step
        lines = [count * step for count in range(math.ceil(first), math.floor(last) + 1)]
        return [(self.pixel(at), _label(at, step, hemispheres)) for at in lines if abs(at) <= limit]


def plot_of(positions: Sequence[Position]) -> Plot:
    """Lay out one position or more, with a metre as long eastwards as northwards."""
    latitudes = [each.place.latitude for each in positions]
    longitudes = _unbroken([each.place.longitude for each in positions])
    east, north = _axes(longitudes, latitudes)
    marks = [
        Mark(east.pixel(longitude), north.pixel(latitude), each.verdict, each.picture)
        for each, longitude, latitude in zip(positions, longitudes, latitudes, strict=True)
    ]
    marks.sort(key=lambda mark: DRAWING_ORDER.index(mark.verdict))
    return Plot(marks, east.grid(360, "EW"), north.grid(90, "NS"), _scale_bar(-north.scale))


def _unbroken(longitudes: list[float]) -> list[float]:
    """Counted on past 180 if that keeps them closer together."""
    eastwards = [longitude % 360 for longitude in longitudes]
    return eastwards if _span(eastwards) < _span(longitudes) - 1 else longitudes


def _axes(longitudes: list[float], latitudes: list[float]) -> tuple[Axis, Axis]:
    narrowing = max(0.01, math.cos(math.radians(_centre(latitudes))))
    scale = min(
        (WIDTH - 4 * MARGIN) / max(_span(longitudes) * narrowing, SMALLEST_SPAN),
        (HEIGHT - 2 * MARGIN) / max(_span(latitudes), SMALLEST_SPAN),
    )
    east = Axis(_centre(longitudes), scale * narrowing, WIDTH)
    return east, Axis(_centre(latitudes), -scale, HEIGHT)


def _scale_bar(pixels_per_degree: float) -> ScaleBar:
    pixels_per_metre = pixels_per_degree / METRES_PER_DEGREE
    metres = _round_down(200 / pixels_per_metre)
    text = f"{metres / 1000:,.0f} km" if metres >= 1000 else f"{metres:.0f} m"
    return ScaleBar(round(metres * pixels_per_metre), text)


def _label(degrees: float, step: float, hemispheres: str) -> str:
    wrapped = (degrees + 180) % 360 - 180
    decimals = max(0, -math.floor(math.log10(step)))
    return f"{abs(wrapped):.{decimals}f}° {hemispheres[wrapped < 0]}"


def _round_down(value: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(value))
    return power * next((digit for digit in (5, 2) if digit * power <= value), 1)


def _span(values: list[float]) -> float:
    return max(values) - min(values)


def _centre(values: list[float]) -> float:
    return (max(values) + min(values)) / 2
