"""The agent's own upkeep: its lock, its settings, its sources, its heartbeat and its output."""

import logging
import os
import shutil
import stat
import threading
import time
from contextlib import suppress

import pytest

from emberwatch.errors import EmberwatchError
from emberwatch.settings import (
    CameraSettings,
    FolderMode,
    FolderSettings,
    Settings,
    SettingsError,
    save_settings,
    settings_path,
)
from emberwatch.sources.cameras.lookout import Lookout
from emberwatch.sources.folders import patience
from emberwatch.sources.folders.surveyor import Surveyor
from emberwatch.sources.source import State
from emberwatch.verdicts import Sensitivity
from emberwatch.watch import chores, events, logs, machine, presence, roster, upkeep
from emberwatch.watch.agent import Agent
from emberwatch.watch.judges import FireJudge
from emberwatch.watch.plan import parse_sources, plan_sources
from tests.support.cameras import HttpCamera
from tests.support.desktop import eventually
from tests.watch.photos import photo, put


def apply(watching, **values):
    save_settings(Settings(**values))
    watching.agent.reload_settings()


def test_a_home_has_one_agent_at_a_time(watch, home, monkeypatch):
    monkeypatch.setattr(presence, "_CLAIM_SECONDS", 0)
    watching = watch()
    assert presence.is_running(home)
    with pytest.raises(presence.AlreadyRunning):
        Agent()
    watching.agent.stop()
    assert not presence.is_running(home)


@pytest.mark.skipif(os.name != "posix", reason="Windows deletes no open file")
def test_the_lock_outlasts_the_deletion_of_its_file(watch, home):
    watch()
    (home / "agent.lock").unlink()
    eventually(lambda: presence.agent_pid(home) == os.getpid())


def test_an_agent_that_cannot_start_frees_its_home(home):
    settings_path().write_text("sensitivity = 7")
    with pytest.raises(SettingsError):
        Agent()
    assert not presence.is_running(home)


def test_folders_come_and_go_with_the_settings_file(watch, inbox):
    watching = watch()
    settings_path().write_text(f"folders = ['{inbox}']")
    watching.wait_for("health", source=inbox, state="ok")
    if os.name == "posix":
        assert stat.S_IMODE(settings_path().stat().st_mode) == 0o600
    watching.settle(inbox)
    apply(watching)
    assert watching.agent.snapshot().sources == ()
    assert str(inbox) not in [source.name for source in watching.agent.journal.health.sources()]


@pytest.mark.parametrize(
    ("text", "words"), [("foldres = []", "foldres"), ("", "empty"), (None, "missing")]
)
def test_broken_settings_are_reported_and_the_old_ones_stay(watch, inbox, text, words):
    save_settings(Settings(folders=(FolderSettings(str(inbox)),)))
    watching = watch()
    settings_path().unlink() if text is None else settings_path().write_text(text)
    with pytest.raises(SettingsError):
        watching.agent.reload_settings()
    assert words in watching.wait_for("health", source="settings")["detail"]
    assert watching.agent.snapshot().faults["settings"].state is State.MISCONFIGURED
    watching.settle(inbox)
    settings_path().write_text("version = 1")
    watching.agent.reload_settings()
    assert watching.states("settings") == ["misconfigured", "ok"]


def test_a_new_sensitivity_applies_at_once(watch):
    watching = watch()
    detector = watching.agent.detector
    apply(watching, sensitivity=Sensitivity.HIGH)
    assert detector.threshold() == detector.threshold("high") < detector.threshold("normal")


def test_a_leaf_folder_ranks_species_and_is_checked_for_fire_once_switched(watch, inbox):
    put(inbox / "a.jpg", "fire")
    save_settings(Settings(folders=(FolderSettings(str(inbox), FolderMode.LEAVES),)))
    watching = watch()
    leaf = watching.wait_for("picture")
    assert (leaf["verdict"], leaf["score"], len(leaf["ranking"])) == ("leaf", None, 5)
    assert watching.agent.journal.pictures.latest(str(inbox)).leaf["ranking"] == leaf["ranking"]
    assert not watching.agent.journal.incidents.find()
    apply(watching, folders=(FolderSettings(str(inbox)),))
    watching.wait_for("alert", verdict="fire")


def test_a_missing_leaf_model_stops_only_its_own_folder(watch, inbox, tmp_path):
    leaves = FolderSettings(str(tmp_path / "leaves"), FolderMode.LEAVES, "gone.model")
    save_settings(Settings(folders=(leaves,)))
    watching = watch(inbox)
    assert "gone.model" in watching.wait_for("health", state="misconfigured")["detail"]
    assert watching.events[0]["event"] == "ready"
    watching.settle(inbox)


def test_damaged_user_cases_are_reported_and_do_not_blind_the_agent(watch, inbox, home):
    (home / "cases.db").write_bytes(b"not a database" * 100)
    watching = watch(inbox)
    watching.wait_for("health", source="cases", state="unreadable")
    put(inbox / "a.jpg", "fire")
    watching.wait_for("alert", verdict="fire")


def test_an_upload_alerts_like_any_picture(watch):
    watching = watch()
    picture = watching.agent.submit(photo("fire"), "from a phone.jpg", "phone")
    assert watching.wait_for("alert", source="phone")["verdict"] == "fire"
    assert watching.agent.journal.evidence.image(picture)


def test_a_source_that_crashes_is_reported_and_started_again(watch, inbox, monkeypatch, home):
    monkeypatch.setattr(roster, "REBUILD_SECONDS", 0)
    faults, survey = [RuntimeError("a bug")], Surveyor.survey

    def failing_once(self):
        if faults:
            raise faults.pop()
        return survey(self)

    monkeypatch.setattr(Surveyor, "survey", failing_once)
    watching = watch(inbox)
    watching.settle(inbox)
    assert watching.states(inbox) == ["crashed", "ok"]
    assert "RuntimeError: a bug" in (home / "logs" / "agent.log").read_text()


def test_a_camera_whose_thread_hangs_is_reported(watch, monkeypatch):
    monkeypatch.setattr(roster, "SILENT_TICKS", 1)
    released = threading.Event()
    with HttpCamera(lambda: photo("plain")) as camera:
        watching = watch(camera.url("snapshot"))
        watching.wait_for("health", state="ok")
        monkeypatch.setattr(Lookout, "see", lambda *_: released.wait(60) and None)
        watching.wait_for("health", state="crashed")
        released.set()


def test_the_heartbeat_stops_while_judging_hangs(watch, inbox, monkeypatch, home):
    monkeypatch.setitem(patience.SECONDS, patience.NO_VERDICT, 0)
    monkeypatch.setattr(upkeep, "BEAT_SECONDS", 0.02)
    monkeypatch.setattr(chores, "LATE_TICKS", 10_000)
    released, judge = threading.Event(), FireJudge.judge
    monkeypatch.setattr(FireJudge, "judge", lambda *given: released.wait(60) and judge(*given))
    watching = watch(inbox)
    put(inbox / "a.jpg", "plain")
    watching.wait_for("health", source=inbox, state="crashed")
    assert not watching.agent.snapshot().alive
    (home / "heartbeat").unlink()
    time.sleep(10 * upkeep.BEAT_SECONDS)
    assert presence.last_beat(home) is None
    released.set()
    eventually(lambda: presence.last_beat(home))


def test_the_journal_is_pruned_to_the_budget_in_the_settings(watch, home):
    save_settings(Settings(disk_budget_mb=50))
    (home / "logs").mkdir()
    with (home / "logs" / "agent.log.1").open("wb") as old:
        old.truncate(60_000_000)
    watch()
    eventually(lambda: not (home / "logs" / "agent.log.1").exists())


def test_idle_sleep_is_held_off_only_while_there_is_something_to_watch(watch, desktop, inbox):
    calls = act_as_gnome_session(desktop.environment["DBUS_SESSION_BUS_ADDRESS"])
    watching, folders = watch(), (FolderSettings(str(inbox)),)
    apply(watching, folders=folders)
    eventually(lambda: calls == ["Inhibit"])
    apply(watching, folders=folders, keep_awake=False)
    eventually(lambda: calls == ["Inhibit", "Uninhibit"])


def act_as_gnome_session(bus):
    """Returns the list in which the calls that it gets are noted."""
    from jeepney import HeaderFields, MessageType, new_method_return
    from jeepney.bus_messages import message_bus
    from jeepney.io.blocking import open_dbus_connection

    connection, calls = open_dbus_connection(bus), []
    connection.send_and_get_reply(message_bus.RequestName("org.gnome.SessionManager"))

    def serve():
        with suppress(OSError), connection:
            while message := connection.receive():
                if message.header.message_type is MessageType.method_call:
                    calls.append(message.header.fields[HeaderFields.member])
                    connection.send(new_method_return(message, "u", (7,)))

    threading.Thread(target=serve, daemon=True).start()
    return calls


def test_a_nearly_full_disk_is_not_reported_again_at_every_wobble(home, monkeypatch):
    usage, health, states = shutil.disk_usage(home), None, []
    for free in (250, 190, 250, 190, 310):
        monkeypatch.setattr(shutil, "disk_usage", lambda _, f=free: usage._replace(free=f * 1e6))
        states.append((health := machine.disk_health(home, health)).state)
    assert states == ["ok", "disk-full", "disk-full", "disk-full", "ok"]


def test_a_reader_that_stops_reading_events_does_not_blind_the_agent(watch, inbox, monkeypatch):
    monkeypatch.setattr(events, "PATIENCE_SECONDS", 0.05)
    reading, told = threading.Event(), []
    with Agent([inbox], on_event=lambda event: reading.wait(60) and told.append(event)) as agent:
        agent.start()
        put(inbox / "a.jpg", "fire")
        eventually(agent.journal.incidents.find, 60)
        reading.set()
        eventually(lambda: "alert" in [event["event"] for event in told])
    assert [e["event"] for e in told if e["event"] in ("ready", "picture", "alert")] == [
        "ready",
        "picture",
        "alert",
    ]


def test_an_event_that_a_kill_cut_off_is_told_at_the_next_start(watch, home):
    owed = events.event("picture", "/inbox", path="/inbox/a.jpg")
    with events.Promise(home).of(owed):
        left = {path: path.read_bytes() for path in home.iterdir()}
    for path, content in left.items():
        path.write_bytes(content)
    for expected in ([owed], []):
        watching = watch()
        watching.wait_for("ready")
        watching.agent.stop()
        assert watching.find("picture") == expected


def test_the_log_rotates(home, monkeypatch):
    monkeypatch.setattr(logs, "FILE_BYTES", 1000)
    with logs.logging_to(home):
        for _ in range(200):
            logging.getLogger("emberwatch.test").info("f\udce4lt" * 10)
    sizes = [path.stat().st_size for path in (home / "logs").iterdir()]
    assert len(sizes) == logs.OLD_FILES + 1 and max(sizes) < 2000


def test_a_folder_given_both_ways_is_watched_once_as_the_settings_say(home):
    settings = Settings(folders=(FolderSettings("photos/", FolderMode.LEAVES),))
    [planned] = plan_sources(parse_sources([home / "photos"]), settings, home).values()
    assert planned.name == str(home / "photos")
    assert (planned.settings.mode, planned.from_command_line) == (FolderMode.LEAVES, False)


def test_cameras_that_differ_only_in_a_secret_get_different_names(home):
    cameras = tuple(CameraSettings(f"http://127.0.0.1/view?key={key}") for key in ("k1", "k2"))
    names = list(plan_sources([], Settings(cameras=cameras), home))
    assert names == ["http://127.0.0.1/view?key=***", "http://127.0.0.1/view?key=*** (2)"]


def test_a_camera_cannot_take_the_name_of_a_part_of_the_agent(home):
    settings = Settings(cameras=(CameraSettings("camera:0", name="disk"),))
    assert list(plan_sources([], settings, home)) == ["disk (2)"]


def test_a_single_picture_is_no_source(inbox):
    with pytest.raises(EmberwatchError, match="emberwatch scan"):
        parse_sources([put(inbox / "a.jpg", "plain")])
