import itertools

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

from emberwatch.sources.cameras.frames import Frame
from emberwatch.sources.cameras.health import Eyesight, blankness
from emberwatch.sources.source import State

SIZE = (240, 135)
RANDOM = np.random.default_rng(1)


def room():
    image = Image.new("RGB", SIZE, (140, 135, 120))
    ImageDraw.Draw(image).rectangle((60, 40, 110, 120), (90, 70, 50))
    return image


def night(light=None):
    image = Image.new("RGB", SIZE, (6, 6, 8))
    if light:
        image.paste((255, 170, 60), light)
    return image


def with_clock(image):
    ImageDraw.Draw(image).text((4, 2), "2027-01-02 10:22:37", "white", font_size=9)
    return image


def noisy(image, sigma=2):
    pixels = np.asarray(image) + RANDOM.normal(0, sigma, (*SIZE[::-1], 1))
    return pixels.clip(0, 255).astype(np.uint8)


def changes(view, seconds, alarmed=False):
    """The states that a camera goes through, and when, if `view(time)` is what it shows."""
    eyesight = Eyesight()
    times = np.arange(0, seconds, 0.5)
    seen = [(eyesight.see(Frame(t, np.asarray(view(t)), None), alarmed), t) for t in times]
    known = [(health.state, t) for health, t in seen if health]
    return [next(run) for _, run in itertools.groupby(known, key=lambda pair: pair[0])]


def test_a_still_scene_is_not_frozen():
    assert changes(lambda t: noisy(room(), 0.3), 60) == [(State.OK, 0)]


def test_a_repeated_picture_is_frozen_until_it_changes():
    def view(t):
        return room() if 5 <= t < 40 else noisy(room())

    assert changes(view, 50) == [(State.OK, 0), (State.FROZEN, 25), (State.OK, 40)]


def test_a_stuck_picture_that_is_encoded_afresh_is_frozen():
    encodings = [noisy(room(), 0.3) for _ in range(4)]
    assert changes(lambda t: encodings[int(2 * t) % 4], 30)[-1] == (State.FROZEN, 21.5)


def test_a_snapshot_renewed_each_minute_is_reported_once():
    pictures = [noisy(room()) for _ in range(5)]
    states = [state for state, _ in changes(lambda t: pictures[int(t // 60)], 300)]
    assert states == [State.OK, State.FROZEN, State.OK]


@pytest.mark.parametrize(
    ("cover", "state"),
    [
        (night(), State.BLACK),
        (with_clock(night()), State.BLACK),
        (with_clock(Image.new("RGB", SIZE, "white")), State.COVERED),
        (room().filter(ImageFilter.GaussianBlur(15)), State.COVERED),
    ],
)
def test_a_blinded_camera_is_reported_and_so_is_its_recovery(cover, state):
    def view(t):
        return noisy(cover if 5 <= t < 40 else room(), 3)

    assert changes(view, 50) == [(State.OK, 0), (state, 15), (State.OK, 42)]


def test_an_unchanging_black_picture_is_black_and_never_ok():
    assert changes(lambda t: night(), 40) == [(State.BLACK, 10)]


def test_a_passing_hand_is_no_fault():
    assert changes(lambda t: noisy(night() if 5 <= t < 10 else room()), 30) == [(State.OK, 0)]


def test_a_night_with_one_small_flame_is_not_black():
    assert changes(lambda t: noisy(night((100, 60, 102, 62))), 30) == [(State.OK, 0)]


def test_a_view_full_of_smoke_is_not_covered():
    smoke = Image.new("RGB", SIZE, "grey")
    assert changes(lambda t: noisy(smoke), 30, alarmed=True) == [(State.OK, 0)]


def test_real_pictures_by_day_night_and_fog_are_not_blank(data):
    paths = sorted((data / "fire" / "val").glob("*/*"))[::4]
    previews = [np.asarray(Image.open(path).convert("RGB").resize(SIZE)) for path in paths]
    assert len(previews) > 200
    assert sum(blankness(preview).state.is_fault for preview in previews) <= 1
