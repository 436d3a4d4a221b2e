"""What goes first: new pictures, then the backlog, then second looks; videos beside them all."""

import threading
import time
from itertools import count

import pytest

from emberwatch.sources.folders import inbox as queues
from emberwatch.sources.folders import reader
from emberwatch.sources.folders.inbox import Arrival, Inbox, Lane
from emberwatch.sources.folders.roles import Finding
from emberwatch.verdicts import Judgement, Verdict
from emberwatch.watch.judges import FireJudge
from tests.support import scenes
from tests.support.cameras import write_clip
from tests.watch.photos import photo, photo_with_distant_fire, put


@pytest.fixture
def hold(monkeypatch):
    """`hold(lane)` makes the judging of that lane wait until the event that it returns is set."""
    gates, judge = {}, FireJudge.judge

    def held(self, path, lane):
        if lane in gates:
            gates[lane].reached.set()
            gates[lane].wait()
            if gates[lane].abandoned:
                return Finding(Judgement(Verdict.UNREADABLE, error="stopped"))
        return judge(self, path, lane)

    def hold(lane):
        gate = gates[lane] = threading.Event()
        gate.reached, gate.abandoned = threading.Event(), False
        return gate

    monkeypatch.setattr(FireJudge, "judge", held)
    yield hold
    for gate in gates.values():
        gate.set()


def let_files_age():
    """File times are coarse: let what is in the folder be older than the agent."""
    time.sleep(0.05)


def test_a_backlog_alerts_on_its_first_fire_and_sums_up_the_rest(watch, inbox):
    for seed in range(4):
        put(inbox / f"{seed}.jpg", "fire", seed)
    let_files_age()
    watching = watch(inbox)
    summary = watching.wait_for("alert", kind="backlog")
    assert [alert["kind"] for alert in watching.find("alert")] == ["incident", "backlog"]
    assert "3 more incidents" in summary["title"]
    assert [each["path"][-5] for each in watching.find("picture", backlog=True)] == list("3210")


def test_a_new_fire_does_not_wait_for_the_backlog(watch, inbox, hold):
    put(inbox / "old.jpg", "fire", 1)
    let_files_age()
    gate, watching = hold(Lane.BACKLOG), watch(inbox)
    assert gate.reached.wait(60)
    put(inbox / "new.jpg", "fire", 2)
    watching.wait_for("alert", detail="new.jpg")
    gate.set()
    watching.wait_for("alert", detail="old.jpg")


def test_a_restart_judges_only_what_came_meanwhile(watch, inbox):
    put(inbox / "sub" / "seen.jpg", "fire")
    watching = watch(inbox)
    watching.wait_for("alert")
    watching.agent.stop()
    put(inbox / "sub" / "meanwhile.jpg", "plain")
    watching = watch(inbox)
    watching.wait_for("picture")
    watching.settle(inbox)
    assert watching.verdicts() == [("meanwhile.jpg", "clear")]
    assert not watching.find("alert")


def test_a_small_fire_in_a_large_photo_is_found_by_the_second_look(watch, inbox):
    watching = watch(inbox)
    (inbox / "drone.jpg").write_bytes(photo_with_distant_fire())
    watching.wait_for("alert", verdict="fire")
    last = watching.find("picture")[-1]
    assert 0.55 < sum(last["box"][::2]) / 2 < 0.7
    assert watching.agent.journal.pictures.counts() == {"fire": 1}


def test_a_second_look_waits_for_first_looks_and_outlasts_a_restart(
    watch, inbox, hold, monkeypatch
):
    monkeypatch.setattr("emberwatch.sources.folders.folder.STOP_SECONDS", 0)
    put(inbox / "small.jpg", "plain")
    (inbox / "large.jpg").write_bytes(photo("plain", size=(1600, 1200)))
    let_files_age()
    gate, watching = hold(Lane.SECOND_LOOK), watch(inbox)
    assert gate.reached.wait(60)
    assert [each["second_look"] for each in watching.find("picture")] == ["pending", None]
    put(inbox / "new.jpg", "fire")
    watching.wait_for("alert")
    watching.agent.stop()
    gate.abandoned = True
    gate.set()

    gate, watching = hold(Lane.SECOND_LOOK), watch(inbox)
    assert gate.reached.wait(60)
    gate.set()
    watching.wait_until(lambda: not watching.agent.journal.files.awaiting_second_look())
    assert watching.verdicts() == []


def test_a_video_is_judged_as_a_whole_while_photos_go_on(watch, inbox, hold, tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "VIDEO_SETTLE_SECONDS", 0)
    scene, box = scenes.plain_picture(), (0.3, 0.35, 0.7, 0.9)
    frames = [scenes.with_flame(scene, box, seed) for seed in range(12)]
    clip = write_clip(tmp_path / "clip.mp4", frames, 4)
    gate, watching = hold(Lane.VIDEO), watch(inbox)
    clip.rename(inbox / "clip.mp4")
    assert gate.reached.wait(60)
    watching.settle(inbox)
    gate.set()
    watching.wait_for("alert", detail="clip.mp4", verdict="fire")
    assert watching.verdicts() == [("clip.mp4", "fire")]


def test_a_file_that_is_overwritten_faster_than_it_is_judged_still_alerts(
    watch, inbox, monkeypatch
):
    judge, sizes = FireJudge.judge, count()

    def overtaken(self, path, lane):
        finding = judge(self, path, lane)
        path.write_bytes(photo("fire") + b"x" * next(sizes) + b"x")
        return finding

    monkeypatch.setattr(FireJudge, "judge", overtaken)
    watching = watch(inbox)
    put(inbox / "latest.jpg", "fire")
    watching.wait_for("alert", verdict="fire")


def test_a_bug_in_judging_costs_only_that_file(watch, inbox, monkeypatch):
    monkeypatch.setattr("emberwatch.sources.folders.failure.UNFINISHED_SECONDS", 0.2)
    judge = FireJudge.judge
    monkeypatch.setattr(
        FireJudge, "judge", lambda s, p, lane: 1 / (p.stem != "a") and judge(s, p, lane)
    )
    watching = watch(inbox)
    put(inbox / "a.jpg", "fire")
    assert "division" in watching.wait_for("picture", verdict="unreadable")["error"]
    watching.settle(inbox)
    monkeypatch.setattr(FireJudge, "judge", judge)
    watching.wait_for("alert", detail="a.jpg")


def fresh(names, found):
    return [Arrival(name, Lane.FRESH, found=found) for name in names]


def test_a_few_new_files_are_taken_in_order():
    inbox = Inbox()
    inbox.put(fresh("abca", time.monotonic()))
    assert [inbox.take(Lane.FRESH).path for _ in range(3)] == list("bca")
    assert len(inbox) == 0


def test_a_crowd_of_new_files_becomes_a_backlog_behind_the_newest():
    inbox = Inbox()
    inbox.put(fresh(map(str, range(2 * queues.CROWD)), time.monotonic() - 5))
    inbox.put(fresh(["late", "latest"], time.monotonic()))
    taken = [inbox.take(Lane.FRESH) for _ in range(2)]
    assert [(each.path, each.backlog) for each in taken] == [("latest", False), ("late", False)]
    assert inbox.take(Lane.BACKLOG).backlog


def test_a_retry_gives_way_to_a_newer_version_of_its_file():
    inbox, [newer] = Inbox(), fresh("a", 1.0)
    inbox.put_back(Arrival("a", Lane.FRESH))
    inbox.put([newer])
    inbox.put_back(Arrival("a", Lane.FRESH))
    assert inbox.take(Lane.FRESH) is newer
    assert len(inbox) == 0
