"""Geometry of boxes, which are in fractions of the frame."""

from emberwatch.verdicts import Box


def shared_area(a: Box, b: Box) -> float:
    shared = a.shared_with(b)
    return shared.area if shared else 0.0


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
