import json
import os
import re
import subprocess
import sys

import pytest

from emberwatch.cli.scan import _sensitivity_in_settings
from emberwatch.cli.scan_report import Report
from emberwatch.verdicts import Box, Judgement, Sensitivity, Verdict

SCAN = [sys.executable, "-m", "emberwatch", "scan"]


def test_json_lines_follow_the_contract_and_nothing_is_stored(emberwatch, photos, home):
    before = sorted(photos.rglob("*"))
    done = emberwatch("scan", "--json", "./photos", cwd=photos.parent)
    clear, _, unreadable, fire = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, done.stderr) == (1, "")
    assert fire["path"] == os.sep.join(["./photos", "deep", "FIRE.JPG"])  # noqa: PTH118
    assert (fire["verdict"], fire["error"]) == ("fire", None)
    assert 0 <= clear["score"] < fire["score"] <= 1
    x0, y0, x1, y1 = fire["box"]
    assert 0 <= x0 < x1 <= 1 and 0 <= y0 < y1 <= 1
    assert (clear["verdict"], clear["box"]) == ("clear", None)
    assert (unreadable["score"], unreadable["error"]) == (None, "the file is empty")
    assert (list(home.iterdir()), sorted(photos.rglob("*"))) == ([], before)


@pytest.mark.parametrize(
    ("arguments", "code", "complaint"),
    [
        (["clear.png"], 0, ""),
        (["smoke"], 1, ""),
        (["clear.png", "unreadable.jpg"], 2, ""),
        (["empty"], 2, "no pictures or videos"),
        (["clear.png", "--descriptor", "CS/??"], 2, "CS/??"),
        (["clear.png", "--sensitivity", "keen"], 2, "keen"),
        ([], 2, "PATH"),
    ],
)
def test_exit_codes(arguments, code, complaint, emberwatch, photos):
    (photos / "empty").mkdir()
    done = emberwatch("scan", "--json", "--jobs", "1", *arguments, cwd=photos)
    assert done.returncode == code
    assert complaint in done.stderr and "Traceback" not in done.stderr


def test_a_closed_pipe_is_not_taken_for_a_fire(photos):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*SCAN, "--json", photos / "clear.png"], **pipes) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 2)


def test_sensitivity_defaults_to_the_settings(home):
    assert _sensitivity_in_settings() is Sensitivity.NORMAL
    (home / "settings.toml").write_text('sensitivity = "high"')
    assert _sensitivity_in_settings() is Sensitivity.HIGH


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_odd_names_stay_text(emberwatch, photos):
    name = os.fsdecode(b"caf\xe9 \x1b[2J\n" + "火.png".encode())
    (photos / "clear.png").rename(photos / name)
    narrow_terminal = {**os.environ, "PYTHONIOENCODING": "latin-1"}
    table = emberwatch("scan", name, cwd=photos, env=narrow_terminal)
    assert r"caf\udce9 \x1b[2J\n\u706b.png" in table.stdout
    assert json.loads(emberwatch("scan", "--json", name, cwd=photos).stdout)["path"] == name


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar_that_stays_out_of_the_json(photos):
    ours, theirs = os.openpty()
    done = subprocess.run([*SCAN, "--json", photos], stdout=subprocess.PIPE, stderr=theirs)
    shown = os.read(ours, 9999).decode()
    os.close(ours)
    os.close(theirs)
    assert re.search(r"\[-+\] 0/5.*\[#+\] 5/5\r +\r$", shown)
    assert len([json.loads(line) for line in done.stdout.splitlines()]) == 4


def test_the_table(capsys):
    report = Report(as_json=False)
    report.add("a.jpg", Judgement(Verdict.FIRE, 0.987, Box(0.7, 0.1, 0.9, 0.2)))
    report.add("b.jpg", Judgement(Verdict.CLEAR, 0.01, wants_second_look=True))
    report.add("c.jpg", Judgement(Verdict.UNREADABLE, error="the file is empty"))
    report.sum_up()
    assert capsys.readouterr().out.splitlines() == [
        "Verdict        Score  Where         File",
        "FIRE            0.99  top right     a.jpg",
        "nothing found   0.01                b.jpg",
        "unreadable                          c.jpg: the file is empty",
        "",
        "3 files: 1 fire, 1 nothing found, 1 unreadable",
        "A small fire could hide in 1 large picture: --thorough looks closer.",
    ]


def test_a_fire_that_scrolled_away_is_repeated_at_the_end(capsys):
    report = Report(as_json=False)
    report.add("first.jpg", Judgement(Verdict.SMOKE, 0.8))
    for number in range(50):
        report.add(f"{number}.jpg", Judgement(Verdict.CLEAR, 0.0))
    report.sum_up()
    assert "first.jpg" in capsys.readouterr().out.splitlines()[-3]
