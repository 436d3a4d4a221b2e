import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from emberwatch import Detector, EmberwatchError, Sensitivity, Verdict
from emberwatch.pictures.files import Kind
from emberwatch.pictures.worker import Caps
from emberwatch.scanning import judging, scan, scanner
from tests.pictures.poison import poison_children
from tests.support.scenes import fire_picture, plain_picture


def verdicts(results):
    return [(Path(path).name, judgement.verdict.value) for path, judgement in results]


def test_each_picture_gets_the_detectors_own_judgement_in_order(photos):
    progress = []
    results = list(scan(photos, jobs=2, on_progress=lambda *counts: progress.append(counts)))
    assert verdicts(results) == [
        ("clear.png", "clear"),
        ("smoke", "smoke"),
        ("unreadable.jpg", "unreadable"),
        ("FIRE.JPG", "fire"),
    ]
    detector = Detector()
    assert all(found.as_json() == detector.judge(path).as_json() for path, found in results)
    assert progress == [(done, 5) for done in range(6)]


@pytest.mark.parametrize("options", [{"descriptor": "CS/JF"}, {"sensitivity": "high"}])
def test_options_reach_the_detector(options, photos):
    detector = Detector(**options)
    for path, judgement in scan(photos, jobs=1, **options):
        assert judgement.as_json() == detector.judge(path).as_json()


def test_thorough_takes_the_second_look_that_a_large_picture_wants(tmp_path):
    plain_picture(0).resize((1600, 1200)).save(tmp_path / "large.jpg")
    [(_, first)], [(_, second)] = scan(tmp_path), scan(tmp_path, thorough=True)
    assert (first.wants_second_look, second.wants_second_look) == (True, False)


def test_a_file_that_was_named_always_gets_an_answer(photos):
    named = [photos / "notes.txt", photos / "gone.jpg", photos / "deep/@eaDir/thumbnail.jpg"]
    assert [verdict for _, verdict in verdicts(scan(named, jobs=1))] == [
        "unreadable",
        "unreadable",
        "fire",
    ]


def test_a_folder_that_cannot_be_listed_is_reported(photos, monkeypatch):
    def scandir(path, real=os.scandir):
        if Path(path).name == "deep":
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    # Permissions do not stop the superuser, who often runs the tests.
    monkeypatch.setattr(os, "scandir", scandir)
    path, judgement = list(scan(photos, jobs=1))[-1]
    assert (path, judgement.verdict) == (str(photos / "deep"), Verdict.UNREADABLE)
    assert "Permission denied" in judgement.error


def test_a_crash_and_a_hang_cost_only_their_files(tmp_path, monkeypatch):
    for name in ("crash.jpg", "fire.jpg", "hang.jpg", "later.jpg"):
        fire_picture(0).save(tmp_path / name, quality=95)
    poison_children(tmp_path, monkeypatch)
    monkeypatch.setattr(scanner, "_FIRST_LOOK", Caps(seconds=3))
    crash, fire, hang, later = (judgement for _, judgement in scan(tmp_path, jobs=1))
    assert "the decoder crashed" in crash.error
    assert "the decoder took more than 3 s" in hang.error
    assert fire.verdict == later.verdict == Verdict.FIRE


def test_a_crash_costs_none_of_the_files_sent_with_it(tmp_path, monkeypatch):
    names = sorted(["crash.jpg", "a.jpg", *(f"z{number}.jpg" for number in range(14))])
    for name in names:
        plain_picture(0).save(tmp_path / name)
    poison_children(tmp_path, monkeypatch)
    expected = [(name, "unreadable" if name == "crash.jpg" else "clear") for name in names]
    assert verdicts(scan(tmp_path, jobs=1)) == expected


def test_a_call_that_runs_out_of_time_leaves_the_rest_for_the_next(photos, monkeypatch):
    method = judging.Method(None, Sensitivity.NORMAL, thorough=False, home=None)
    entries = [judging.Entry(str(photos / name)) for name in ("clear.png", "notes.txt", "smoke")]
    clear, stray, smoke = method.judge_some(entries)
    assert (clear.verdict, stray, smoke.verdict) == ("clear", Kind.OTHER, "smoke")
    monkeypatch.setattr(judging, "_MOMENT_SECONDS", -1)
    assert [method.judge_some(entries[at:]) for at in range(3)] == [[clear], [stray], [smoke]]


def test_stopping_early_leaves_no_process(photos):
    before = set(psutil.Process().children())
    results = scan([photos] * 500, jobs=2)
    next(results)
    results.close()
    assert not psutil.wait_procs(set(psutil.Process().children()) - before, timeout=30)[1]


def test_a_wrong_descriptor_is_an_error_and_no_files_fault(photos):
    with pytest.raises(EmberwatchError, match="XX"):
        list(scan(photos, descriptor="XX/JF", jobs=1))


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_a_video_gets_one_judgement(tmp_path):
    plain_picture(0).save(tmp_path / ".frame.png")
    still = ["-loop", "1", "-i", ".frame.png", "-t", "2", "-r", "5", "-c:v", "mpeg4", "-q:v", "2"]
    subprocess.run(["ffmpeg", "-v", "error", *still, "quiet.mp4"], cwd=tmp_path, check=True)
    (tmp_path / "torn.mp4").write_bytes((tmp_path / "quiet.mp4").read_bytes()[:999])
    assert verdicts(scan(tmp_path, jobs=1)) == [("quiet.mp4", "clear"), ("torn.mp4", "unreadable")]


def test_a_real_fire_clip_is_found(data):
    assert verdicts(scan(data / "video/fire/forest2.avi")) == [("forest2.avi", "fire")]


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege there")
def test_a_link_to_a_share_that_is_offline_is_unreadable_and_not_skipped(tmp_path):
    (tmp_path / "drone").symlink_to(tmp_path / "unmounted")
    (tmp_path / "README").write_text("no picture")
    [(path, judgement)] = scan(tmp_path, jobs=1)
    assert (path, judgement.verdict) == (str(tmp_path / "drone"), "unreadable")
