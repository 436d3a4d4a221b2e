"""What counts as lively, whatever a detector makes of it."""

import pytest

from emberwatch.sources.cameras.flicker import Motion, RecentFrames
from emberwatch.verdicts import Box, Verdict
from tests.cameras.views import FLAME, LAMP, PLUME, YARD, burning, calm, in_turn, lamplit, smoking
from tests.support.footage import grainy, hand_held
from tests.support.scenes import with_flame

TINY = Box(0.5, 0.6, 0.54, 0.66)


def motions(view, box, verdict=Verdict.FIRE):
    """From the third second on."""
    recent, seen = RecentFrames(), []
    for index in range(20):
        recent.add(view(index / 4))
        seen.append(recent.motion(box, verdict))
    return set(seen[8:])


def night_vision(time):
    return burning(time).convert("L").point(lambda level: 2 * level - 150).convert("RGB")


@pytest.mark.parametrize(
    ("view", "box", "verdict"),
    [
        (burning, FLAME, Verdict.FIRE),
        (night_vision, FLAME, Verdict.FIRE),
        (lambda t: burning(t, TINY), TINY, Verdict.FIRE),
        (lambda t: smoking(t, relief=12), PLUME, Verdict.SMOKE),
    ],
)
def test_flames_and_smoke_are_lively(view, box, verdict):
    assert motions(view, box, verdict) == {Motion.LIVELY}


def blinking(time):
    return grainy(LAMP if time % 1 < 0.5 else YARD, time)


def dimming(time):
    return lamplit(time).point(lambda level: round(level * (1 - 0.08 * time)))


@pytest.mark.parametrize("view", [lamplit, blinking, dimming])
def test_a_light_that_stands_blinks_or_dims_is_steady(view):
    assert motions(view, FLAME) == {Motion.STEADY}


def test_a_grey_thing_that_was_put_down_is_soon_steady():
    view = in_turn((0, calm), (0.75, lambda t: grainy(smoking(0), t)))
    assert motions(view, PLUME, Verdict.SMOKE) == {Motion.STEADY}


def test_a_small_lamp_is_not_lively_for_being_filmed_by_hand():
    lamp = with_flame(YARD, TINY)
    assert Motion.LIVELY not in motions(lambda t: hand_held(lamp, t, pan=0.03), TINY)
