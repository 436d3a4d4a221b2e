"""What each release stored still opens. Each ZIP is a home as that release left it.

Its agent judged five drawn photos, which are now gone. Of its three incidents one was confirmed,
and one marked as a false alarm.
"""

import json
from pathlib import Path
from zipfile import ZipFile

import pytest

from emberwatch import Detector
from emberwatch.cases.archive import import_cases
from emberwatch.cases.user import UserCases
from emberwatch.console.address import load_address
from emberwatch.journal.journal import Journal
from emberwatch.leaves.identifier import LeafIdentifier
from emberwatch.query.similar import similar
from emberwatch.settings import load_settings
from tests.leaves.drawn import write_species
from tests.support.scenes import fire_picture, plain_picture

SIZE = (320, 240)


@pytest.fixture(autouse=True, params=["0.1.0"])
def released(request, home):
    with ZipFile(Path(__file__).with_name(f"home-{request.param}.zip")) as archive:
        archive.extractall(home)


def test_the_settings_and_the_bookmark_hold(home):
    settings = load_settings()
    assert (settings.sensitivity, settings.folders[0].path) == ("low", "/srv/station/photos")
    assert load_address(home).token == json.loads((home / "console.json").read_text())["token"]


def test_incidents_keep_their_outcomes_and_evidence():
    with Journal() as journal:
        incidents = journal.incidents.find()[::-1]
        assert [(each.verdict, each.outcome) for each in incidents] == [
            ("fire", "confirmed"),
            ("fire", "false alarm"),
            ("smoke", None),
        ]
        assert {journal.evidence.image(each.picture).size for each in incidents} == {SIZE}


def test_pictures_whose_files_are_gone_can_still_be_searched(tmp_path):
    plain_picture(2, SIZE).save(tmp_path / "query.jpg")
    found = similar(tmp_path / "query.jpg", among="journal")
    assert len(found) == 5
    assert Path(found[0].path).name == "yard.jpg"


@pytest.mark.parametrize("carried", [False, True])
def test_a_correction_still_silences_its_scene_alone(home, tmp_path, carried):
    if carried:
        assert import_cases(UserCases(tmp_path), home / "team.zip").added == 2
    detector = Detector(home=tmp_path if carried else home)
    verdicts = [detector.judge_image(fire_picture(seed, SIZE)).verdict for seed in (3, 4, 6)]
    assert verdicts == ["fire", "clear", "fire"]


def test_a_leaf_model_still_ranks(home, tmp_path):
    write_species(tmp_path, "maple", count=1, first_seed=9)
    found = LeafIdentifier(home / "trees.model").identify(tmp_path / "009.jpg")
    assert found.ranking[0].species == "maple"
