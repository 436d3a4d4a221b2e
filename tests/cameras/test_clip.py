import json

import pytest

from emberwatch.sources.cameras.clip import judge_clip
from emberwatch.verdicts import Verdict
from tests.cameras.views import burning, calm, in_turn, smoking
from tests.support.cameras import write_clip


def film(path, view, seconds, rate=4):
    return write_clip(path, (view(index / rate) for index in range(int(seconds * rate))), rate)


@pytest.mark.parametrize(
    ("view", "seconds", "verdict"),
    [
        (burning, 0.25, Verdict.FIRE),
        (burning, 0.75, Verdict.FIRE),
        (calm, 0.25, Verdict.CLEAR),
        (in_turn((0, smoking), (3, calm)), 9, Verdict.SMOKE),
        (in_turn((0, smoking), (3, burning)), 6, Verdict.FIRE),
        (in_turn((0, calm), (4, burning)), 5.5, Verdict.FIRE),
        (in_turn((0, calm), (2, burning), (2.5, calm)), 5, Verdict.CLEAR),
    ],
)
def test_a_clip_gets_one_verdict(detector, tmp_path, view, seconds, verdict):
    judgement = judge_clip(film(tmp_path / "a.mp4", view, seconds), detector)
    assert judgement.verdict is verdict
    assert (judgement.score >= detector.threshold()) == verdict.alarms == bool(judgement.box)


@pytest.mark.parametrize(("view", "verdict"), [(calm, Verdict.UNREADABLE), (burning, Verdict.FIRE)])
def test_a_cut_clip_is_never_clear(detector, tmp_path, view, verdict):
    path = film(tmp_path / "a.mkv", view, 6)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    assert judge_clip(path, detector).verdict is verdict


@pytest.mark.parametrize("content", [None, b"", b"not a video"])
def test_no_video_is_unreadable(detector, tmp_path, content):
    if content is not None:
        (tmp_path / "a.mp4").write_bytes(content)
    judgement = judge_clip(tmp_path / "a.mp4", detector)
    assert (judgement.verdict, judgement.score) == (Verdict.UNREADABLE, None)
    assert ("cannot be opened" if content is None else "not a video") in judgement.error


@pytest.mark.parametrize(
    ("clips", "verdict"), [("fire/*", "fire"), ("smoke/*", "smoke"), ("none/*", "clear")]
)
def test_scan_sorts_the_real_clips(emberwatch, data, clips, verdict):
    paths = list((data / "video").glob(clips))
    lines = emberwatch("scan", *paths, "--json").stdout.splitlines()
    assert paths
    assert [json.loads(line)["verdict"] for line in lines] == [verdict] * len(paths)
