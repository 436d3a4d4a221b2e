"""What a camera shows at a given time."""

from emberwatch.verdicts import Box
from tests.support.footage import grainy
from tests.support.scenes import plain_picture, with_flame, with_plume

YARD = plain_picture(1)
FLAME, PLUME = Box(0.3, 0.4, 0.65, 0.9), Box(0.2, 0.0, 0.8, 0.75)
# A flame that never changes shape is the lamp that fools the detector most.
LAMP = with_flame(YARD, FLAME)


def calm(time):
    return grainy(YARD, time)


def burning(time, box=FLAME, scene=YARD):
    return grainy(with_flame(scene, box, round(100 * time)), time)


def smoking(time, box=PLUME, scene=YARD, relief=7):
    return grainy(with_plume(scene, box, round(100 * time), relief), time)


def lamplit(time):
    return grainy(LAMP, time)


def in_turn(*parts):
    """From (start, view) pairs."""
    return lambda time: [view for start, view in parts if start <= time][-1](time)
