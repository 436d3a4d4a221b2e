import io
import json
import shutil
import sqlite3
import wave
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import psutil
import pytest
from PIL import Image

from emberwatch.alerts import sound
from emberwatch.alerts.channel import DeliveryFailed
from emberwatch.alerts.notifier import Notifier
from emberwatch.cases.user import UserCases
from emberwatch.journal.health import JOURNAL
from emberwatch.journal.journal import Journal
from emberwatch.journal.wording import spoken_time
from emberwatch.verdicts import Place
from emberwatch.watch.plan import AGENT
from tests.journal.sightings import CLEAR, FOLDER, SMOKE, START, frame, photo
from tests.support.desktop import eventually


def channel(journal):
    return next(each for each in journal.outbox.channels() if each.name == "desktop")


def test_a_fire_is_urgent_and_shows_thumbnail_source_time_and_place(desktop, journal, dispatching):
    dispatching()
    journal.record(photo(CLEAR))
    recorded = journal.record(photo(name="ridge.jpg", place=Place(-33.5, 151.25)))
    shown = desktop.wait_for()
    assert shown.title == "FIRE: north"
    assert shown.body.split("\n") == [
        "ridge.jpg",
        FOLDER,
        spoken_time(START),
        "-33.50000, 151.25000",
    ]
    assert (shown.hints["urgency"], shown.timeout) == (2, 0)
    assert shown.buttons == ["Acknowledge", "False alarm", "Snooze 15 min"]
    thumbnail = Path(url2pathname(urlsplit(shown.hints["image-path"]).path))
    assert thumbnail.read_bytes() == journal.evidence.thumbnail(recorded.picture)
    assert eventually(desktop.played) == sound.tone(urgent=True)
    assert len(desktop.shown) == 1


def test_the_picture_with_its_box_reaches_the_screen(desktop, journal, dispatching):
    def has_the_box():
        colours = desktop.screenshot().getcolors(2**24)
        return sum(n for n, (r, g, b) in colours if r < 90 and g > 170 and b > 190) > 50

    dispatching()
    sighting = frame()
    object.__setattr__(sighting.judgement, "image", Image.new("RGB", (320, 240), "grey"))
    assert not has_the_box()
    journal.record(sighting)
    eventually(has_the_box)


def test_a_file_name_stays_text(desktop, journal, dispatching):
    dispatching()
    journal.record(photo(name="<a href='x'>&\udcff\x1b\n.jpg", source="/火/\udcfe"))
    shown = desktop.wait_for()
    assert shown.title == "FIRE: \ufffd"
    assert shown.body.startswith("&lt;a href='x'&gt;&amp;\ufffd\ufffd\ufffd.jpg\n/火/")


def test_a_click_opens_the_incident(desktop, journal, dispatching):
    dispatching(incident_url=lambda incident: f"http://127.0.0.1:1/incidents/{incident}")
    incident = journal.record(photo()).incident
    desktop.click()
    assert eventually(desktop.opened) == [f"http://127.0.0.1:1/incidents/{incident}"]
    assert journal.incidents.get(incident).ringing


@pytest.mark.parametrize(
    ("button", "state", "cases"),
    [
        ("Acknowledge", "acknowledged", []),
        ("False alarm", "ended", [CLEAR]),
        ("Snooze", "open", []),
    ],
)
def test_buttons_act_on_the_incident(desktop, journal, dispatching, button, state, cases):
    dispatching()
    incident = journal.record(photo()).incident
    desktop.press(button)
    eventually(lambda: not journal.incidents.get(incident).ringing)
    assert journal.incidents.get(incident).state == state
    eventually(lambda: [case.label for case in UserCases().list()] == cases)


def test_acknowledging_elsewhere_takes_the_notification_down(desktop, journal, dispatching, home):
    dispatching()
    incident = journal.record(photo()).incident
    eventually(desktop.on_screen)
    with Journal(home) as other:
        other.actions.acknowledge(incident)
    eventually(lambda: not desktop.on_screen())
    eventually(lambda: not list(home.rglob("*.jpg")))


def test_later_news_replaces_the_notification(desktop, journal, dispatching):
    dispatching()
    journal.record(frame(SMOKE))
    journal.record(frame())
    journal.health.report("gate", "frozen", kind="camera")
    journal.health.report("gate", "ok", kind="camera")
    assert desktop.wait_for("Watching gate again").hints["urgency"] == 1
    eventually(lambda: desktop.on_screen() == 2)
    assert len(desktop.shown) == 4


def test_a_reminder_of_smoke_goes_when_it_turns_to_fire(desktop, journal, clock, dispatching):
    dispatching()
    journal.record(photo(SMOKE, seed=1))
    clock.wait(301)
    desktop.wait_for("SMOKE not acknowledged")
    journal.record(photo(seed=1))
    desktop.wait_for("turned to FIRE")
    eventually(lambda: desktop.on_screen() == 1)


@pytest.mark.parametrize(("source", "state"), [(AGENT, "crashed"), (JOURNAL, "damaged")])
def test_word_of_a_gap_outlasts_its_recovery(desktop, journal, dispatching, source, state):
    dispatching()
    for each in (state, "ok"):
        journal.health.report(source, each, kind="system")
    desktop.wait_for("back to normal")
    eventually(lambda: not channel(journal).waiting)
    assert desktop.on_screen() == 2


def test_a_full_screen_makes_room_for_the_newest(desktop, journal, dispatching, monkeypatch):
    monkeypatch.setattr("emberwatch.alerts.desktop.MOST_ON_SCREEN", 1)
    dispatching()
    journal.record(photo())
    thumbnails = eventually(lambda: list(journal.home.rglob("*.jpg")))
    journal.health.report("gate", "frozen", kind="camera")
    eventually(lambda: not thumbnails[0].exists())
    eventually(lambda: desktop.on_screen() == 1)


def test_a_dead_daemon_is_reported_and_gets_the_alert_once_back(desktop, journal, dispatching):
    troubles = []
    dispatching(on_trouble=lambda *trouble: troubles.append(trouble))
    journal.record(frame(source="first"))
    desktop.wait_for("first")
    desktop.kill_daemon()
    journal.record(frame(source="second"))
    assert "no notification service" in eventually(lambda: channel(journal).error)
    assert channel(journal).waiting == 1
    desktop.start_daemon()
    eventually(lambda: len(troubles) == 2)
    assert troubles[1] == ("desktop", None)
    desktop.wait_for("second")
    assert [shown.title for shown in desktop.shown] == ["FIRE: first", "FIRE: second"]


def test_failed_tries_leak_no_sockets(desktop):
    desktop.kill_daemon()
    with closing(Notifier()) as notifier:
        before = psutil.Process().num_fds()
        for _ in range(20):
            with pytest.raises(DeliveryFailed):
                notifier.connect()
        assert psutil.Process().num_fds() <= before + 2


def test_an_alert_is_shown_while_the_journal_is_locked(desktop, journal, dispatching):
    dispatching()
    with closing(sqlite3.connect(journal.path, 30)) as intruder:
        intruder.execute("BEGIN EXCLUSIVE")
        incident = journal.record(photo()).incident
        assert "image-path" in desktop.wait_for("FIRE").hints
        desktop.press("Acknowledge")
        eventually(lambda: not journal.incidents.get(incident).ringing)


def test_an_alert_goes_without_its_picture_if_that_cannot_be_saved(desktop, journal, dispatching):
    (journal.home / "cache").write_text("in the way")
    dispatching()
    journal.record(photo())
    assert "image-path" not in desktop.wait_for("FIRE").hints


def test_the_command_shows_a_test_alert_and_stores_nothing(desktop, emberwatch, home):
    result = emberwatch("test-alert", "--json")
    assert json.loads(result.stdout) == {"channel": "desktop", "delivered": True, "error": None}
    assert (result.returncode, desktop.wait_for().title) == (0, "TEST alert")
    assert desktop.played() == sound.tone(urgent=True)
    assert not list(home.iterdir())


def test_the_command_fails_without_a_desktop(desktop, emberwatch):
    desktop.kill_daemon()
    result = emberwatch("test-alert")
    assert (result.returncode, result.stderr) == (2, "")
    assert result.stdout.startswith("desktop: FAILED: no notification service")


def test_a_real_player_takes_the_tone_after_another_has_failed(tmp_path, monkeypatch):
    shutil.which("ffplay") or pytest.skip("needs ffplay")
    monkeypatch.setattr(sound, "PLAYERS", (("false",), sound.PLAYERS[-1]))
    monkeypatch.setenv("SDL_AUDIODRIVER", "disk")
    monkeypatch.setenv("SDL_DISKAUDIOFILE", str(tmp_path / "speaker"))
    assert sound.play(urgent=False)
    with wave.open(io.BytesIO(sound.tone(urgent=False))) as tone:
        assert tone.readframes(2000)[1000:] in (tmp_path / "speaker").read_bytes()
