from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from emberwatch.journal.actions import ActionRefused
from emberwatch.journal.journal import Journal
from emberwatch.journal.merging import metres_between
from emberwatch.verdicts import Box, Place
from tests.journal.sightings import (
    FIRE,
    FOLDER,
    SMOKE,
    UNREADABLE,
    HandClock,
    frame,
    kinds,
    photo,
    scene,
    square,
)

HERE, NEAR, FAR = Place(40, -8), Place(40.001, -8), Place(40.003, -8)
NOON = datetime(2026, 8, 1, 12)


def tick_after(journal, clock, seconds):
    clock.wait(seconds)
    return [alert.kind for alert in journal.tick()]


@pytest.mark.parametrize(
    ("first", "second", "seconds", "merged"),
    [
        pytest.param(frame(), frame(), 290, True, id="same camera"),
        pytest.param(frame(), frame(), 310, False, id="same camera, later"),
        pytest.param(frame(seed=1), frame(seed=1, source="yard"), 0, False, id="another camera"),
        pytest.param(frame(seed=1), photo(seed=1), 0, False, id="a camera and a photo"),
        pytest.param(photo(), photo(), 0, False, id="merely the same folder"),
        pytest.param(photo(seed=1), photo(seed=1, source="/b"), 590, True, id="near-duplicate"),
        pytest.param(photo(seed=1), photo(seed=1), 610, False, id="near-duplicate, later"),
        pytest.param(photo(content="a"), photo(content="a"), 9000, True, id="the same file"),
        pytest.param(photo(place=HERE), photo(place=NEAR), 590, True, id="nearby"),
        pytest.param(photo(place=HERE), photo(place=NEAR), 610, False, id="nearby, later"),
        pytest.param(photo(place=HERE), photo(), 0, False, id="one without a place"),
        pytest.param(
            photo(seed=1, place=HERE), photo(seed=1, place=FAR), 0, False, id="alike but far apart"
        ),
        pytest.param(
            photo(place=HERE, taken=NOON),
            photo(place=HERE, taken=NOON + timedelta(days=1)),
            *(0, False),
            id="one place on two days",
        ),
        pytest.param(
            photo(place=HERE, taken=NOON),
            photo(place=HERE, taken=datetime.fromisoformat("2026-08-01T12:01+09:00")),
            *(0, True),
            id="only one with a zone",
        ),
    ],
)
def test_pictures_merge_only_on_evidence(journal, clock, first, second, seconds, merged):
    earlier = journal.record(first)
    clock.wait(seconds)
    later = journal.record(second)
    assert (later.incident == earlier.incident, later.alert is None) == (merged, merged)


def test_a_resized_copy_is_a_near_duplicate(journal):
    copy = photo()
    copy = replace(copy, judgement=replace(copy.judgement, image=scene(1).resize((200, 150))))
    assert journal.record(photo(seed=1)).incident == journal.record(copy).incident


def test_a_flight_path_does_not_chain_distant_fires(journal):
    path = [photo(place=Place(40 + 0.001 * step, -8)) for step in range(6)]
    assert len({journal.record(each).incident for each in path}) == 3


def test_distances_hold_across_the_date_line():
    assert metres_between(Place(0, 179.9995), Place(0, -179.9995)) == pytest.approx(111.2, abs=0.1)


@pytest.mark.parametrize("action", ["acknowledge", "snooze"])
@pytest.mark.parametrize("sighting", [frame, photo])
def test_smoke_turning_to_fire_alerts_anew(journal, action, sighting):
    incident = journal.record(sighting(SMOKE, seed=1, score=0.99)).incident
    getattr(journal.actions, action)(incident)
    assert journal.record(sighting(SMOKE, seed=1)).alert is None
    worse = journal.record(sighting(FIRE, seed=1, score=0.7))
    assert (worse.incident, worse.alert.kind, worse.alert.verdict) == (incident, "escalation", FIRE)
    found = journal.incidents.get(incident)
    assert (found.ringing, found.picture) == (True, worse.picture)
    assert not any(journal.record(sighting(verdict, seed=1)).alert for verdict in (SMOKE, FIRE))


@pytest.mark.parametrize("action", ["acknowledge", "snooze"])
def test_lasting_growth_alerts_anew_but_flicker_does_not(journal, clock, action):
    incident = journal.record(frame(box=square(0.02))).incident
    getattr(journal.actions, action)(incident)

    def alerts(*areas):
        clock.wait(20)
        return [bool(journal.record(frame(box=square(area))).alert) for area in areas]

    assert not any(alerts(0.2, 0.02, 0.2, 0.2, 0.03, 0.04, 0.04, 0.04))
    assert alerts(0.1, 0.1, 0.1) == [False, False, True]
    assert journal.incidents.get(incident).ringing
    assert not any(alerts(0.1, 0.12, 0.15, 0.15))


def test_a_second_fire_across_the_view_breaks_the_silence(journal):
    left, right, sky = Box(0, 0.5, 0.1, 0.6), Box(0.3, 0.5, 0.4, 0.6), Box(0.8, 0, 0.9, 0.1)

    def titles(*boxes):
        return [each.alert.title for box in boxes if (each := journal.record(frame(box=box))).alert]

    assert titles(left, right, right, right) == ["FIRE: gate"]
    journal.actions.acknowledge(journal.incidents.active()[0].id)
    assert titles(left, left, left, sky, right, right, right) == []
    assert titles(sky, sky, sky, sky) == ["FIRE has spread: gate"]


@pytest.mark.parametrize(("view", "alerts"), [(1, True), (2, False)])
def test_so_does_one_in_the_same_view_from_the_same_position(journal, view, alerts):
    journal.actions.acknowledge(journal.record(photo(seed=1, place=HERE)).incident)
    later = journal.record(photo(seed=view, place=HERE, box=square(0.02)))
    assert bool(later.alert) == alerts


def test_another_fire_under_an_old_name_size_and_time_is_a_new_incident(journal):
    first = journal.record(photo(name="latest.bmp", content="barn"))
    journal.actions.acknowledge(first.incident)
    second = journal.record(photo(name="latest.bmp", content="forest"))
    assert (second.alert.kind, second.picture != first.picture) == ("incident", True)


def test_a_larger_fire_in_a_later_photo_alerts_anew(journal):
    journal.actions.acknowledge(journal.record(photo(seed=1, box=square(0.02))).incident)
    assert journal.record(photo(seed=1, box=square(0.1))).alert.title == "FIRE has grown: north"


def test_a_long_fire_is_one_incident_with_few_frames(journal, clock):
    scores = [0.6 + 0.003 * (37 * n % 100) for n in range(100)]
    for score in scores:
        journal.record(frame(seed=1, score=score))
        clock.wait(1)
    [incident] = journal.incidents.find()
    kept = [picture.score for picture in journal.incidents.pictures(incident.id)]
    assert kept == [*sorted(scores, reverse=True)[:6], scores[-1], scores[0]]
    assert (incident.pictures, journal.pictures.counts()) == (100, {"fire": 8})
    assert kinds(journal) == ["incident"]


def test_a_cameras_incident_ends_after_five_quiet_minutes(journal, clock):
    journal.health.report("gate", "ok", kind="camera")
    incident = journal.record(frame()).incident
    tick_after(journal, clock, 299)
    assert journal.incidents.get(incident).state == "open"
    assert tick_after(journal, clock, 2) == []
    assert journal.incidents.get(incident).state == "ended"
    assert journal.record(frame()).alert.kind == "incident"


def test_a_camera_that_has_gone_dark_is_not_quiet(journal, clock):
    incident = journal.record(frame()).incident
    journal.health.report("gate", "unreachable", kind="camera")
    assert tick_after(journal, clock, 3600) == ["reminder"]
    journal.health.report("gate", "ok", kind="camera")
    tick_after(journal, clock, 10)
    assert journal.incidents.get(incident).state == "open"
    tick_after(journal, clock, 300)
    assert journal.incidents.get(incident).state == "ended"


def test_photos_remind_together_until_acknowledged_and_only_then_end(journal, clock):
    incidents = [journal.record(photo(verdict)).incident for verdict in (SMOKE, FIRE, SMOKE)]
    assert [tick_after(journal, clock, 160) for _ in range(4)] == [[], ["reminder"]] * 2
    latest = journal.outbox.alerts()[0]
    assert (latest.incident, latest.detail[:11]) == (incidents[1], "3 incidents")
    journal.actions.acknowledge(*incidents)
    assert journal.outbox.next_for("desktop") is None
    assert tick_after(journal, clock, 400) == []
    assert journal.incidents.active() == []


def test_a_snooze_ends_by_itself(journal, clock):
    incident = journal.record(photo()).incident
    journal.actions.snooze(incident, 20)
    assert tick_after(journal, clock, 1199) == []
    assert tick_after(journal, clock, 2) == ["reminder"]
    assert journal.incidents.get(incident).ringing


@pytest.mark.parametrize("minutes", [0, -1, 1441, float("nan"), float("inf")])
def test_a_snooze_cannot_last_for_ever(journal, minutes):
    with pytest.raises(ActionRefused):
        journal.actions.snooze(journal.record(photo()).incident, minutes)


@pytest.mark.parametrize(
    ("later", "seconds", "alerts"),
    [
        (frame(SMOKE), 5, False),
        (frame(SMOKE), 31, True),
        (frame(FIRE), 5, True),
        (frame(SMOKE, box=Box(0, 0, 0.2, 0.2)), 5, True),
    ],
)
def test_a_false_alarm_hides_only_frames_already_on_their_way(
    journal, clock, later, seconds, alerts
):
    journal.actions.false_alarm(journal.record(frame(SMOKE)).incident)
    clock.wait(seconds)
    assert bool(journal.record(later).alert) == alerts


def test_a_backlog_alerts_on_its_first_smoke_and_fire_and_sums_up_the_rest(journal):
    verdicts = [SMOKE, SMOKE, FIRE, FIRE, SMOKE, FIRE]
    recorded = [journal.record(photo(verdict, backlog=True)) for verdict in verdicts]
    assert [n for n, each in enumerate(recorded) if each.alert] == [0, 2]
    assert journal.record(photo()).alert, "a new arrival never waits"
    summary = journal.finish_backlog(FOLDER)
    assert (summary.title, summary.verdict) == ("FIRE, 4 more incidents: north", FIRE)
    assert summary.detail.startswith("2 fire and 2 smoke")
    assert journal.finish_backlog(FOLDER) is None
    assert journal.record(photo(backlog=True)).alert, "the next backlog begins afresh"


def test_a_backlog_cut_short_is_still_summed_up(journal, clock, home):
    for _ in range(3):
        journal.record(photo(backlog=True))
    with Journal(home, clock=clock) as restarted:
        assert [tick_after(restarted, clock, 40) for _ in range(3)] == [[], ["backlog"], []]


def test_a_new_arrival_alerts_even_if_it_joins_an_incident_held_back(journal):
    journal.record(photo(backlog=True))
    held = journal.record(photo(seed=1, backlog=True))
    assert journal.record(photo(seed=1)).alert.incident == held.incident
    assert journal.finish_backlog(FOLDER) is None


def test_unreadable_pictures_are_grouped_and_reported_once(journal, clock):
    for name in "abcdef":
        journal.record(photo(UNREADABLE, name=name))
    journal.record(photo(SMOKE, name="a", mtime=2))
    assert [tick_after(journal, clock, 2) for _ in range(3)] == [[], ["unreadable"], []]
    alert = journal.outbox.alerts()[0]
    assert alert.title == "5 pictures not checked for fire: north"
    assert alert.detail.startswith("b: the file is empty; ") and alert.detail.endswith("and 2 more")
    journal.record(photo(UNREADABLE, name="b"))
    journal.record(photo(UNREADABLE, name="g"))
    assert [tick_after(journal, clock, 30) for _ in range(2)] == [[], ["unreadable"]]
    assert journal.outbox.alerts()[0].detail == "g: the file is empty"
    assert journal.pictures.counts() == {"unreadable": 6, "smoke": 1}


def test_a_fault_alerts_once_and_on_recovery_across_restarts(journal):
    states = ["starting", "ok", "frozen", "frozen", "starting", "frozen", "starting", "ok", "ok"]
    alerts = [journal.health.report("gate", state, kind="camera") for state in states]
    titles = {n: alert.title for n, alert in enumerate(alerts) if alert}
    assert titles == {2: "Not watching gate: frozen", 7: "Watching gate again"}
    journal.health.beat({"gate": 5.0})
    assert [(s.name, s.last_picture) for s in journal.health.sources()] == [("gate", 5.0)]
    journal.health.stop()
    assert journal.health.heartbeat().stopped
    journal.health.keep_only([])
    assert journal.health.sources() == []


@pytest.mark.parametrize("jump", [-86400 * 365, -3600, 3600, 86400 * 365])
def test_a_clock_jump_doubles_no_incident_and_moves_no_timer(journal, clock, jump):
    burning, snoozed = journal.record(frame()).incident, journal.record(photo(seed=1)).incident
    journal.actions.acknowledge(burning)
    journal.actions.snooze(snoozed, 2)
    clock.wall += jump
    assert journal.record(frame()).incident == burning
    assert journal.record(photo(seed=1)).incident == snoozed
    assert [tick_after(journal, clock, 70) for _ in range(2)] == [[], ["reminder"]]


def test_sleep_is_no_clock_jump(journal, clock):
    journal.actions.acknowledge(journal.record(frame()).incident)
    clock.wait(8 * 3600)
    assert journal.record(frame()).alert


def test_a_clock_set_back_while_off_silences_nothing(journal, home):
    journal.actions.snooze(journal.record(photo()).incident)
    journal.actions.acknowledge(journal.record(frame()).incident)
    dead_battery = HandClock()
    dead_battery.wall = 1e9
    dead_battery.jump()
    with Journal(home, clock=dead_battery) as restarted:
        assert tick_after(restarted, dead_battery, 1) == ["reminder"]
        assert restarted.record(frame()).alert
