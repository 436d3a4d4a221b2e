"""Geometry of boxes, which are in fractions of the frame."""

from emberwatch.verdicts import Box

WHOLE = Box(0.0, 0.0, 1.0, 1.0)


def shared_area(a: Box, b: Box) -> float:
    width = min(a.x1, b.x1) - max(a.x0, b.x0)
    height = min(a.y1, b.y1) - max(a.y0, b.y0)
    return max(0.0, width) * max(0.0, height)


def overlap(a: Box, b: Box) -> float:
    """The share of the smaller box that lies in the other."""
    return shared_area(a, b) / max(min(a.area, b.area), 1e-9)


def square_at(centre: tuple[float, float], side: float, size: tuple[int, int]) -> Box:
    """A square of `side` pixels in a frame of `size`, moved or cut to stay inside it."""
    width, height = min(1.0, side / size[0]), min(1.0, side / size[1])
    x0 = min(max(centre[0] - width / 2, 0.0), 1 - width)
    y0 = min(max(centre[1] - height / 2, 0.0), 1 - height)
    return Box(x0, y0, x0 + width, y0 + height)


def longer_side(box: Box, size: tuple[int, int]) -> float:
    return max((box.x1 - box.x0) * size[0], (box.y1 - box.y0) * size[1])


def in_pixels(box: Box, size: tuple[int, int]) -> tuple[int, int, int, int]:
    """At least one pixel each way."""
    width, height = size
    x0, y0 = min(round(box.x0 * width), width - 1), min(round(box.y0 * height), height - 1)
    return x0, y0, max(round(box.x1 * width), x0 + 1), max(round(box.y1 * height), y0 + 1)
