"""A drawn fire stands in for the lamp that keeps being mistaken for one."""

import sqlite3
from contextlib import closing
from io import BytesIO

import pytest
from PIL import Image, ImageChops, ImageDraw

from emberwatch import Box, Detector, EmberwatchError, Verdict
from emberwatch.cases.user import UserCases
from tests.support.desktop import eventually
from tests.support.scenes import fire_picture, plain_picture, with_flame, with_plume

LAMP = (0.1, 0.55, 0.25, 0.85)
SCENE = with_flame(plain_picture(3), LAMP)


def recompressed(image, quality):
    file = BytesIO()
    image.save(file, "JPEG", quality=quality)
    return Image.open(file)


COPIES = {
    "same": SCENE,
    "compressed": recompressed(SCENE, 35),
    "smaller": SCENE.resize((400, 300)),
    "cut": SCENE.crop((16, 10, 640, 480)),
    "shifted": ImageChops.offset(SCENE, -8, 5),
    "darker": SCENE.point(lambda level: level * 0.93),
}


@pytest.fixture
def corrected():
    """A detector that was already running when the false alarm was marked."""
    detector = Detector()
    assert detector.judge_image(SCENE).verdict is Verdict.FIRE
    UserCases().add(SCENE, Verdict.CLEAR, origin="test")
    return detector


@pytest.mark.parametrize("copy", COPIES)
def test_a_false_alarm_marked_clear_stays_silent(corrected, copy):
    judgement = corrected.judge_image(COPIES[copy])
    assert (judgement.verdict, judgement.box) == (Verdict.CLEAR, None)
    assert judgement.score < corrected.threshold("high")
    assert judgement.neighbours[0].user_case == UserCases().list()[0].id


@pytest.mark.parametrize("add", [with_flame, with_plume])
@pytest.mark.parametrize(
    "where", [(0.7, 0.6, 0.8, 0.7), (0.9, 0.88, 1, 0.98), (0.2, 0.7, 0.3, 0.8)]
)
def test_a_small_new_fire_in_a_corrected_scene_alarms(corrected, add, where):
    assert corrected.judge_image(add(SCENE, where, seed=9)).verdict.alarms


def test_something_harmless_in_a_corrected_scene_does_not_undo_it(corrected):
    parked = SCENE.copy()
    ImageDraw.Draw(parked).rectangle((300, 380, 380, 420), (200, 200, 205))
    assert corrected.judge_image(parked).verdict is Verdict.CLEAR


def test_a_correction_holds_for_crops_of_its_scene(corrected):
    around_lamp, new = Box(*LAMP).widened(0.3), Box(0.7, 0.6, 0.8, 0.75)
    assert corrected.judge_crop(SCENE, around_lamp).verdict is Verdict.CLEAR
    assert corrected.judge_crop(with_flame(SCENE, new), new.widened(0.3)).verdict is Verdict.FIRE


def test_corrections_leave_other_fires_as_they_were():
    detector, fires = Detector(), [fire_picture(seed) for seed in range(6)]
    before = [detector.judge_image(fire).score for fire in fires]
    for seed in range(6, 16):
        UserCases().add(fire_picture(seed), Verdict.CLEAR, origin="test")
    assert [detector.judge_image(fire).score for fire in fires] == before


def test_removing_a_correction_brings_the_alarm_back(corrected):
    assert corrected.judge_image(SCENE).verdict is Verdict.CLEAR
    UserCases().remove(UserCases().list()[0].id)
    assert corrected.judge_image(SCENE).verdict is Verdict.FIRE


@pytest.mark.parametrize("descriptor", [None, "CS/JF"])
@pytest.mark.parametrize("label", [Verdict.FIRE, Verdict.SMOKE])
def test_a_missed_fire_once_added_is_found_and_spoils_nothing(descriptor, label):
    detector, empty = Detector(descriptor), plain_picture(5)
    missed = empty.copy()
    ImageDraw.Draw(missed).rectangle((300, 400, 360, 450), (30, 60, 150))
    assert detector.judge_image(missed).verdict is Verdict.CLEAR
    UserCases().add(missed, label, origin="test")
    assert detector.judge_image(recompressed(missed, 70)).verdict is label
    assert detector.judge_image(empty).verdict is Verdict.CLEAR


def test_damaged_cases_are_a_loud_error_but_do_not_blind_a_watcher(corrected, home):
    watcher, intact = Detector(resilient=True), (home / "cases.db").read_bytes()
    (home / "cases.db").write_bytes(b"damaged" * 1000)
    with pytest.raises(EmberwatchError, match="damaged"):
        corrected.judge_image(SCENE)
    assert watcher.judge_image(fire_picture()).verdict is Verdict.FIRE
    assert "damaged" in watcher.case_trouble()
    (home / "cases.db").write_bytes(intact)
    eventually(lambda: watcher.judge_image(SCENE).verdict is Verdict.CLEAR)
    assert watcher.case_trouble() is None


def test_locked_cases_do_not_blind_a_watcher(corrected, home):
    with closing(sqlite3.connect(home / "cases.db")) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        assert Detector(resilient=True).judge_image(fire_picture()).verdict is Verdict.FIRE
