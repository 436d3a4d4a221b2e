import io

import numpy as np
import pytest
from PIL import Image

from emberwatch.cases.user import UserCases
from emberwatch.journal.actions import ActionRefused
from emberwatch.journal.records import FileFacts, NotInJournal, Sighting
from tests.journal.sightings import CLEAR, FIRE, SMOKE, UNREADABLE, frame, judged, photo, scene


def labels():
    return [case.label for case in UserCases().list()]


def difference(image, seed):
    return np.abs(np.asarray(image.resize((320, 240)), int) - np.asarray(scene(seed))).max()


def saved_photo(journal, path, verdict):
    scene(1).resize((640, 480)).save(path)
    facts = FileFacts(str(path), path.stat().st_size, path.stat().st_mtime_ns)
    return journal.record(Sighting(str(path.parent), judged(verdict, seed=1), facts))


def test_a_case_is_made_of_the_clean_frame_while_people_see_the_box(journal):
    recorded = journal.record(frame(seed=1))
    journal.actions.false_alarm(recorded.incident)
    case = journal.pictures.get(recorded.picture).user_case
    assert difference(UserCases().image(case), seed=1) < 30
    assert difference(Image.open(io.BytesIO(journal.evidence.marked(recorded.picture))), 1) > 100


@pytest.mark.parametrize("action", ["acknowledge", "snooze", "confirm", "false_alarm", "end"])
def test_undo_restores_incident_picture_and_cases(journal, action):
    recorded = journal.record(photo())

    def state():
        incident = journal.incidents.get(recorded.incident)
        return incident, journal.pictures.get(recorded.picture), labels()

    before = state()
    getattr(journal.actions, action)(recorded.incident)
    assert state() != before
    journal.actions.undo()
    assert state() == before
    with pytest.raises(NotInJournal, match="nothing to undo"):
        journal.actions.undo()


def test_a_change_of_mind_relabels_and_is_undone_step_by_step(journal):
    incident = journal.record(photo(SMOKE)).incident
    journal.actions.confirm(incident)
    journal.actions.false_alarm(incident)
    assert labels() == [CLEAR]
    journal.actions.undo()
    assert (labels(), journal.incidents.get(incident).outcome) == ([SMOKE], "confirmed")
    journal.actions.undo()
    assert labels() == []


def test_confirming_leaves_no_clear_case_of_that_fire_behind(journal):
    incident = journal.record(frame(score=0.7)).incident
    journal.actions.false_alarm(incident)
    journal.record(frame(score=0.9))
    journal.actions.confirm(incident)
    assert labels() == [FIRE, FIRE]


def test_relabelling_reaches_the_earlier_case_after_the_file_is_gone(journal, tmp_path):
    incident = saved_photo(journal, tmp_path / "a.png", FIRE).incident
    journal.actions.false_alarm(incident)
    (tmp_path / "a.png").unlink()
    journal.actions.confirm(incident)
    assert set(labels()) == {FIRE}


def test_a_missed_fire_is_labelled_from_its_file_but_never_from_another(journal, tmp_path):
    picture = saved_photo(journal, tmp_path / "a.png", CLEAR).picture
    action = journal.actions.label(picture, FIRE)
    assert (labels(), journal.pictures.get(picture).label) == ([FIRE], FIRE)
    journal.actions.undo(action)
    scene(2).save(tmp_path / "a.png")
    with pytest.raises(NotInJournal, match="changed"):
        journal.actions.label(picture, FIRE)
    with pytest.raises(ActionRefused):
        journal.actions.label(picture, UNREADABLE)
    assert labels() == []


def test_the_original_is_shown_unless_its_folder_is_failing(journal, tmp_path):
    picture = saved_photo(journal, tmp_path / "a.png", FIRE).picture
    assert journal.evidence.image(picture).size == (640, 480)
    journal.health.report(str(tmp_path), "stalled")
    assert journal.evidence.image(picture).size == (320, 240)


def test_an_incident_is_a_false_alarm_only_when_all_its_pictures_are_clear(journal):
    first, second = (journal.record(frame()) for _ in range(2))
    journal.actions.label(first.picture, CLEAR)
    assert journal.incidents.get(first.incident).ringing
    journal.actions.label(second.picture, CLEAR)
    assert journal.incidents.get(first.incident).outcome == "false alarm"


def test_undo_never_silences_an_incident_that_has_worsened_since(journal, clock):
    incident = journal.record(frame(SMOKE)).incident
    journal.actions.snooze(incident)
    action = journal.actions.acknowledge(incident)
    clock.wait(1)
    journal.record(frame(FIRE))
    journal.actions.undo(action)
    assert journal.incidents.get(incident).ringing


def test_a_false_alarm_is_silenced_even_if_it_cannot_be_learnt(journal, home):
    incident = journal.record(photo()).incident
    (home / "cases.db").mkdir()
    with pytest.raises(ActionRefused, match="marked as false alarm, but not learnt"):
        journal.actions.false_alarm(incident)
    assert journal.incidents.get(incident).state == "ended"
