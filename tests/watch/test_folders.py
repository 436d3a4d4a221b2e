"""Each way in which a picture can reach a folder ends with that picture judged, once."""

import os
import shutil
import sys
import time

import pytest

from emberwatch.sources.folders import failure, intake, root, surveyor, tree
from tests.watch.photos import photo, put

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")
pytestmark = pytest.mark.usefixtures("either_way")


def started(watch, *folders):
    watching = watch(*folders)
    for folder in folders:
        watching.wait_for("health", source=folder, state="ok")
    return watching


def test_new_pictures_are_judged_at_any_depth_and_only_fire_alerts(watch, inbox):
    watching = started(watch, inbox)
    put(inbox / "lawn.JPG", "plain")
    put(inbox / "day 1" / "deep" / "без расширения", "fire")
    alert = watching.wait_for("alert")
    watching.settle(inbox)
    assert sorted(watching.verdicts()) == [("lawn.JPG", "clear"), ("без расширения", "fire")]
    assert watching.find("alert") == [alert]
    assert (alert["verdict"], alert["source"]) == ("fire", str(inbox))


def test_junk_and_other_files_are_passed_over(watch, inbox):
    watching = started(watch, inbox)
    for name in (".hidden.jpg", "@eaDir/thumb.jpg", "a/#recycle/old.jpg", "b.jpg.crdownload"):
        put(inbox / name, "fire")
    (inbox / "notes.txt").write_text("no picture")
    watching.settle(inbox)
    assert watching.verdicts() == []


def test_a_slow_copy_is_judged_once_it_is_whole(watch, inbox):
    watching, data = started(watch, inbox), photo("fire")
    for start in range(0, len(data), len(data) // 3):
        time.sleep(0.25)
        with (inbox / "slow.jpg").open("ab") as file:
            file.write(data[start : start + len(data) // 3])
    watching.wait_for("alert")
    assert {verdict for _, verdict in watching.verdicts()} == {"fire"}


def test_a_copy_that_sets_the_size_first_is_judged_once_it_is_filled(watch, inbox):
    watching, data = started(watch, inbox), photo("fire")
    path = inbox / "filled.jpg"
    path.write_bytes(data[:3000].ljust(len(data), b"\0"))
    before = path.stat()
    watching.settle(inbox)
    with path.open("r+b") as file:
        file.write(data)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    watching.wait_for("alert")
    assert watching.verdicts() == [("filled.jpg", "fire")]


def test_a_download_is_judged_under_its_final_name(watch, inbox):
    watching = started(watch, inbox)
    put(inbox / "a.jpg.part", "fire").rename(inbox / "a.jpg")
    watching.wait_for("alert")
    assert watching.verdicts() == [("a.jpg", "fire")]


def test_a_folder_moved_in_is_judged_whatever_the_age_of_its_files(watch, inbox, tmp_path):
    os.utime(put(tmp_path / "card" / "DCIM" / "a.jpg", "fire"), (0, 0))
    watching = started(watch, inbox)
    (tmp_path / "card").rename(inbox / "card")
    assert watching.wait_for("picture", verdict="fire")["backlog"] is False


def test_a_renamed_picture_is_told_again_but_does_not_alert_again(watch, inbox):
    watching = started(watch, inbox)
    put(inbox / "old" / "a.jpg", "fire")
    incident = watching.wait_for("alert")["incident"]
    watching.agent.journal.actions.end(incident)
    (inbox / "old").rename(inbox / "new")
    watching.wait_for("picture", path=inbox / "new" / "a.jpg", verdict="fire")
    watching.settle(inbox)
    assert len(watching.agent.journal.incidents.find()) == 1
    [picture] = watching.agent.journal.incidents.pictures(incident)
    assert picture.path == str(inbox / "new" / "a.jpg")


@pytest.mark.skipif(os.name != "posix", reason="Windows has no time of last change")
def test_overwriting_is_noticed_even_with_the_same_size_and_time(watch, inbox):
    path = inbox / "latest.bmp"
    path.write_bytes(photo("plain", format="BMP"))
    before = path.stat()
    watching = started(watch, inbox)
    watching.wait_for("picture")
    with path.open("r+b") as file:
        file.write(photo("fire", format="BMP"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    watching.wait_for("alert", verdict="fire")


def test_a_change_of_permissions_is_not_a_new_picture(watch, inbox):
    watching = started(watch, inbox)
    path = put(inbox / "a.jpg", "plain")
    watching.settle(inbox)
    path.chmod(0o600)
    watching.settle(inbox)
    assert watching.verdicts() == [("a.jpg", "clear")]


@pytest.mark.parametrize("by_rename", [False, True])
def test_overwriting_is_noticed_in_a_large_folder(watch, inbox, monkeypatch, by_rename):
    monkeypatch.setattr(tree, "SMALL_DIRECTORY", 0)
    monkeypatch.setattr(tree, "RECENT_FILES", 0)
    if by_rename:
        monkeypatch.setattr(surveyor.Surveyor, "_sweep_on", lambda *_: None)
    path = put(inbox / "latest.jpg", "plain")
    watching = started(watch, inbox)
    watching.wait_for("picture")
    put(inbox / ".draft", "fire").replace(path) if by_rename else put(path, "fire")
    watching.wait_for("picture", verdict="fire")


def test_a_folder_that_is_deleted_and_made_again_is_still_watched(watch, inbox, monkeypatch):
    monkeypatch.setattr(root, "REPLACED_SECONDS", 0)
    watching = started(watch, inbox)
    put(inbox / "a.jpg", "plain")
    watching.wait_for("picture")
    shutil.rmtree(inbox)
    watching.wait_for("health", state="missing")
    inbox.mkdir()
    watching.wait_until(lambda: watching.states(inbox) == ["ok", "missing", "ok"])
    put(inbox / "a.jpg", "fire")
    watching.wait_for("alert", verdict="fire")


@pytest.mark.parametrize("leaves_empty_folder", [False, True])
def test_a_share_that_drops_and_returns_repeats_nothing(watch, inbox, leaves_empty_folder):
    put(inbox / "a.jpg", "fire"), put(inbox / "sub" / "b.jpg", "plain")
    watching = started(watch, inbox)
    watching.wait_until(lambda: len(watching.verdicts()) == 2)
    away = inbox.rename(inbox.with_name("away"))
    if leaves_empty_folder:
        inbox.mkdir()
    watching.wait_for("health", state="missing")
    put(away / "sub" / "meanwhile.jpg", "plain", 1)
    if leaves_empty_folder:
        inbox.rmdir()
    away.rename(inbox)
    watching.wait_for("picture", path=inbox / "sub" / "meanwhile.jpg")
    watching.settle(inbox)
    assert watching.verdicts()[2:] == [("meanwhile.jpg", "clear")]
    assert watching.states(inbox) == ["ok", "missing", "ok"]
    kinds = [alert.kind for alert in watching.agent.journal.outbox.alerts()]
    assert sorted(kinds) == ["health", "incident", "recovery"]


def test_a_share_that_drops_in_the_middle_of_a_survey_is_reported(watch, inbox, monkeypatch):
    put(inbox / "a.jpg", "plain")
    watching, survey = started(watch, inbox), surveyor.Surveyor.survey

    def dropping(self):
        monkeypatch.setattr(surveyor.Surveyor, "survey", survey)
        inbox.rename(inbox.with_name("away"))
        inbox.mkdir()
        return survey(self)

    monkeypatch.setattr(surveyor.Surveyor, "survey", dropping)
    watching.wait_for("health", state="missing")


def test_a_folder_that_does_not_exist_yet_is_reported_then_watched(watch, tmp_path):
    watching = watch(tmp_path / "later")
    watching.wait_for("health", state="missing")
    put(tmp_path / "later" / "a.jpg", "fire")
    watching.wait_for("alert", verdict="fire")


def test_a_picture_put_back_after_it_was_forgotten_is_judged_anew(watch, inbox, monkeypatch):
    monkeypatch.setattr(intake, "REMEMBER_SECONDS", 0)
    watching = started(watch, inbox)
    path = put(inbox / "a.jpg", "plain")
    watching.wait_for("picture")
    outside = path.rename(inbox.parent / "a.jpg")
    watching.wait_until(
        lambda: not dict(watching.agent.journal.files.known(str(inbox), str(inbox)))
    )
    outside.rename(path)
    watching.wait_until(lambda: len(watching.verdicts()) == 2)


def test_the_same_test_photo_dropped_on_another_day_alerts_again(watch, inbox, tmp_path):
    original = put(tmp_path / "drill.jpg", "fire")
    for _ in range(2):
        watching = started(watch, inbox)
        shutil.copy2(original, inbox / ".draft").rename(inbox / "drill.jpg")
        watching.agent.journal.actions.end(watching.wait_for("alert")["incident"])
        watching.agent.stop()
        (inbox / "drill.jpg").unlink()


def test_pictures_that_stay_unreadable_are_reported_once_then_judged_when_mended(
    watch, inbox, monkeypatch
):
    monkeypatch.setattr(failure, "UNFINISHED_SECONDS", 0.3)
    watching = started(watch, inbox)
    (inbox / "cut.jpg").write_bytes(photo("fire")[:5000])
    (inbox / "empty.png").touch()
    watching.wait_until(lambda: len(watching.verdicts()) == 2)
    assert all(each["error"] and each["score"] is None for each in watching.find("picture"))
    watching.agent.stop()
    watching = started(watch, inbox)
    watching.settle(inbox)
    put(inbox / "cut.jpg", "fire")
    watching.wait_for("alert", verdict="fire")
    assert watching.verdicts() == [("cut.jpg", "fire")]


@posix_only
def test_links_are_followed_but_not_in_circles(watch, inbox, tmp_path):
    put(tmp_path / "elsewhere" / "far.jpg", "plain"), put(inbox / "sub" / "near.jpg", "plain")
    links = {
        inbox / "out": tmp_path / "elsewhere",
        tmp_path / "elsewhere" / "again": tmp_path / "elsewhere",
        inbox / "sub" / "back": inbox,
        inbox / "alias": inbox / "sub",
        inbox / "up": tmp_path,
        inbox / "self.jpg": inbox / "self.jpg",
        inbox / "dangling.jpg": tmp_path / "nothing",
    }
    for link, target in links.items():
        link.symlink_to(target)
    os.mkfifo(inbox / "pipe.jpg")
    watching = started(watch, inbox)
    watching.settle(inbox)
    assert sorted(watching.verdicts()) == [("far.jpg", "clear"), ("near.jpg", "clear")]
    assert watching.states(inbox) == ["ok"]


@posix_only
def test_a_linked_folder_that_goes_offline_is_reported(watch, inbox, tmp_path):
    share = put(tmp_path / "share" / "a.jpg", "plain").parent
    (inbox / "drone").symlink_to(share)
    watching = started(watch, inbox)
    away = share.rename(tmp_path / "away")
    assert "drone" in watching.wait_for("health", state="unreadable")["detail"]
    put(away / "meanwhile.jpg", "fire")
    away.rename(share)
    watching.wait_for("alert", verdict="fire")
    watching.wait_until(lambda: watching.states(inbox) == ["ok", "unreadable", "ok"])
    (inbox / "drone").unlink()
    watching.settle(inbox)
    assert watching.states(inbox)[-1] == "ok"


@posix_only
def test_the_watched_folder_may_be_a_link(watch, inbox, tmp_path):
    (tmp_path / "link").symlink_to(inbox)
    watching = started(watch, tmp_path / "link")
    put(inbox / "sub" / "a.jpg", "plain")
    watching.wait_for("picture", path=tmp_path / "link" / "sub" / "a.jpg")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8_is_judged_once(watch, inbox):
    path = put(inbox / os.fsdecode(b"f\xe4lt") / os.fsdecode(b"\xff\n'.jpg"), "fire")
    watching = started(watch, inbox)
    watching.wait_for("picture", path=path, verdict="fire")
    watching.agent.stop()
    watching = started(watch, inbox)
    watching.settle(inbox)
    assert watching.verdicts() == []


def test_a_folder_inside_another_and_the_home_are_not_watched_twice(watch, inbox, monkeypatch):
    monkeypatch.setenv("EMBERWATCH_HOME", str(inbox / "home"))
    put(inbox / "home" / "cache" / "own.jpg", "fire"), put(inbox / "inner" / "a.jpg", "plain")
    watching = started(watch, inbox, inbox / "inner")
    watching.wait_for("picture", source=inbox / "inner")
    watching.settle(inbox)
    assert watching.verdicts() == [("a.jpg", "clear")]
