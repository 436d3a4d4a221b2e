"""The rules over time, with the shipped detector."""

from dataclasses import replace

import pytest
from PIL import Image

from emberwatch import Detector
from emberwatch.cases.user import UserCases
from emberwatch.sources.cameras.lookout import Lookout
from emberwatch.sources.cameras.regions import overlap
from emberwatch.verdicts import Box, Verdict
from tests.cameras.views import FLAME, LAMP, YARD, burning, calm, in_turn, lamplit, smoking
from tests.support.footage import frames_of, grainy, hand_held
from tests.support.scenes import plain_picture, with_flame, with_plume

WIDE = plain_picture(1, (1920, 1080))
# 0.2% of the frame.
SMALL = Box(0.8, 0.8, 0.83, 0.867)


def alarms(detector, view, seconds, rate=4, **options):
    """By time."""
    lookout = Lookout(detector, **options)
    seen = {frame.time: lookout.see(frame) for frame in frames_of(view, seconds, rate)}
    return {time: found for time, found in seen.items() if found and found.verdict.alarms}


@pytest.mark.parametrize(("view", "verdict"), [(burning, Verdict.FIRE), (smoking, Verdict.SMOKE)])
def test_what_burns_at_start_up_alarms_and_goes_on_alarming(detector, view, verdict):
    found = alarms(detector, view, 15)
    assert 0.5 <= min(found) <= 3
    assert max(found) >= 14
    assert {alarm.verdict for alarm in found.values()} == {verdict}


def test_an_alarm_has_its_frame_and_box_and_ends_with_the_fire(detector):
    found = alarms(detector, in_turn((0, calm), (3, burning), (7, calm)), 12)
    assert 3 < min(found) <= 6
    assert max(found) < 7
    alarm = found[min(found)]
    assert (alarm.image.size, overlap(alarm.box, FLAME) > 0.5) == (YARD.size, True)
    assert alarm.score >= detector.threshold()


def test_smoke_turns_into_fire(detector):
    found = list(alarms(detector, in_turn((0, smoking), (4, burning)), 8).values())
    assert (found[0].verdict, found[-1].verdict) == (Verdict.SMOKE, Verdict.FIRE)


def test_a_second_smaller_fire_is_reported_for_a_while(detector):
    first, second = Box(0.05, 0.4, 0.35, 0.9), Box(0.82, 0.75, 0.92, 0.9)
    view = in_turn(
        (0, lambda t: burning(t, first)), (3, lambda t: burning(t, second, burning(t, first)))
    )
    found = alarms(detector, view, 21, rate=2)
    elsewhere = [time for time, alarm in found.items() if overlap(alarm.box, second) > 0.3]
    assert min(elsewhere) < 8
    assert max(elsewhere) - min(elsewhere) >= 9
    assert overlap(found[max(found)].box, first) > 0.3


def test_new_smoke_away_from_a_fire_is_reported_but_not_ahead_of_a_new_fire(detector):
    flames, plume = Box(0.05, 0.5, 0.3, 0.9), Box(0.68, 0.05, 0.98, 0.5)

    def both(t):
        return with_plume(burning(t, flames), plume, int(4 * t))

    found = alarms(detector, in_turn((0, lambda t: burning(t, flames)), (13, both)), 23, rate=2)
    smoke = [alarm for alarm in found.values() if alarm.verdict is Verdict.SMOKE]
    assert len(smoke) >= 10
    assert all(overlap(alarm.box, plume) > 0.5 for alarm in smoke)
    together = alarms(detector, both, 8, rate=2)
    assert {alarm.verdict for alarm in together.values()} == {Verdict.FIRE}


def test_flashes_do_not_alarm(detector):
    assert not alarms(detector, lambda t: burning(t) if t % 3 < 0.5 else calm(t), 12)


@pytest.mark.parametrize(("rate", "within"), [(1, 3), (0.1, 20)])
def test_a_slow_camera_alarms_too(detector, rate, within):
    assert alarms(detector, burning, within + 0.1, rate)


def test_a_fire_filmed_by_hand_alarms(detector):
    assert alarms(detector, lambda t: hand_held(burning(t), t, pan=0.1), 3)


def test_a_snapshot_of_fire_that_is_never_renewed_alarms(detector):
    assert alarms(detector, lambda t: LAMP, 4, rate=2)


@pytest.mark.parametrize("shake", [lambda image, time: image, hand_held])
def test_a_steady_lamp_does_not_keep_alarming(detector, shake):
    assert max(alarms(detector, lambda t: shake(lamplit(t), t), 25), default=0) < 12


def test_a_known_lamp_may_be_passed_and_switched_but_hides_no_fire(detector):
    def passed(time):
        image, left = lamplit(time), int(150 + 60 * (time - 12))
        image.paste((40, 45, 70), (left, 150, left + 60, 470))
        return image

    view = in_turn((0, lamplit), (12, passed), (17, calm), (20, lamplit), (26, burning))
    later = [time for time in alarms(detector, view, 30) if time >= 12]
    assert 26 < min(later) <= 29


def test_a_small_fire_in_front_of_a_known_lamp_alarms(detector):
    lamp = with_flame(WIDE, Box(0.5, 0.2, 1.0, 1.0))
    beside = Box(0.55, 0.45, 0.59, 0.54)
    view = in_turn((0, lambda t: grainy(lamp, t)), (13, lambda t: burning(t, beside, lamp)))
    assert max(alarms(detector, view, 17, rate=2)) > 14


def test_a_still_view_is_fetched_only_every_two_seconds(detector):
    lookout, fetched = Lookout(detector), []
    for frame in frames_of(calm, 10):
        lookout.see(replace(frame, fetch=lambda f=frame: fetched.append(f.time) or f.fetch()))
    assert fetched == [0, 2, 4, 6, 8]


@pytest.mark.parametrize(("shake", "zoom"), [(lambda image, time: image, 1), (hand_held, 1 / 0.9)])
def test_a_small_flame_in_a_wide_view_is_found(detector, shake, zoom):
    found = alarms(detector, lambda t: shake(burning(t, SMALL, WIDE), t), 4)
    assert found[min(found)].box.area < 0.02
    centre = [0.5 + zoom * (edge - 0.5) for edge in SMALL.centre]
    assert found[min(found)].box.centre == pytest.approx(centre, abs=0.05)


def test_a_mask_hides_only_what_is_under_it(detector):
    assert not alarms(detector, burning, 4, masks=(FLAME,))
    assert alarms(detector, burning, 4, masks=(Box(0.0, 0.3, 0.3, 1.0),))


def test_sensitivity_decides_a_faint_flame(detector):
    def faint(strength):
        return Image.blend(YARD, with_flame(YARD, FLAME), strength)

    high, low = detector.threshold("high"), detector.threshold("low")
    pictures = (faint(step / 200) for step in range(200))
    doubtful = next(p for p in pictures if high < detector.judge_image(p).score < low)
    assert alarms(detector, lambda t: doubtful, 5, sensitivity="high")
    assert not alarms(detector, lambda t: doubtful, 5, sensitivity="low")


def test_a_false_alarm_once_marked_does_not_return(detector, home):
    alarm = next(iter(alarms(detector, lambda t: LAMP, 4).values()))
    UserCases(home).add(alarm.image, Verdict.CLEAR, origin="camera")
    assert not alarms(Detector(home=home), lambda t: LAMP, 4)


def test_a_camera_may_change_its_resolution(detector):
    view = in_turn((0, calm), (1, lambda t: grainy(burning(t).resize((480, 270)), t)))
    assert alarms(detector, view, 4)
