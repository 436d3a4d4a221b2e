import json
import shutil
import sqlite3
import sys
import threading
from contextlib import closing

import pytest

from emberwatch.cases.user import UserCases
from emberwatch.doctor import examination, senses, storage
from emberwatch.doctor.examination import examine
from emberwatch.doctor.privacy import Scrubber
from emberwatch.journal.journal import Journal
from emberwatch.paths import shipped_file
from emberwatch.settings import Settings
from tests.support.cameras import PASSWORD, HttpCamera, free_port
from tests.support.scenes import plain_picture


@pytest.fixture
def findings(monkeypatch):
    """By check, without the slow ones on the install."""
    monkeypatch.setattr(examination, "_install_checks", list)
    return lambda: {finding.check: finding for finding in examine()}


def test_a_sound_install_passes_and_its_home_stays_empty(home, emberwatch, desktop):
    done = emberwatch("doctor", "--json")
    outcomes = {
        each["check"]: each["outcome"] for each in map(json.loads, done.stdout.splitlines())
    }
    assert done.returncode == 0
    assert [c for c in outcomes if outcomes[c] != "ok"] == ["sources", "agent", "autostart"]
    assert {"fire model", "journal", "notifications", "sound", "disk"} <= outcomes.keys()
    assert desktop.shown == []
    assert not any(desktop.played()[44:])
    assert not list(home.iterdir())


def test_each_source_is_tried_and_nothing_private_is_told(home, emberwatch, tmp_path):
    (tmp_path / "Ana Silva").mkdir()
    with HttpCamera(plain_picture, login="basic") as camera:
        good, bad = camera.url("snapshot"), camera.url("snapshot", password="wrong-Silva")
        (home / "settings.toml").write_text(f"""
            folders = [
                '{tmp_path / "Ana Silva"}',
                '{tmp_path / "Silva gone"}',
                {{path = '{tmp_path}', mode = "leaves", leaf_model = 'Silva/my Silva.model'}},
            ]
            cameras = ['{good}', '{bad}', 'http://Silva:pw@127.0.0.1:{free_port()}/?k=Silva']
        """)
        done = emberwatch("doctor")
    rows = [line.split() for line in done.stdout.splitlines()]
    marks = [row[0] for row in rows if row[1] in ("folder", "camera")]
    assert marks == ["ok", "FAILED", "FAILED"] * 2, done.stdout
    assert done.returncode == 2
    assert done.stdout.count("Fix:") == sum(row[0] in ("FAILED", "warning") for row in rows)
    for private in ("Silva", PASSWORD, "127.0.0.1", tmp_path.name, home.name):
        assert private not in done.stdout + done.stderr


def test_a_running_agent_speaks_for_its_sources(findings, start_agent, tmp_path):
    start_agent(tmp_path / "Silva").wait_for("health", state="missing")
    found = findings()
    assert found["folder 1"].outcome == "failed"
    assert "nothing would restart it" in found["agent"].detail
    assert "Silva" not in str(found)


@pytest.mark.parametrize("model", ["fire.onnx", "fire-closer.onnx", "cases.db", "leaf-scene.onnx"])
def test_a_damaged_model_is_found(model, emberwatch, tmp_path):
    package = tmp_path / "emberwatch"
    shutil.copytree(sys.modules["emberwatch"].__path__[0], package)
    shutil.copytree(shipped_file("-").parent, package / "shipped", copy_function=shutil.copyfile)
    (package / "shipped" / model).write_bytes(shipped_file(model).read_bytes()[:500_000])
    done = emberwatch("doctor", cwd=tmp_path)
    assert f"FAILED   {'leaf' if 'leaf' in model else 'fire'} model" in done.stdout
    assert tmp_path.name not in done.stdout


def test_damaged_databases_are_found_and_left_as_they_are(home, findings):
    with Journal(home) as journal:
        journal.health.beat()
    UserCases(home).add(plain_picture(), "clear", origin="test")
    assert [findings()[check].outcome for check in ("journal", "own cases")] == ["ok", "ok"]
    damaged = {}
    for file in (home / "journal.db", home / "cases.db"):
        damaged[file] = file.read_bytes()[:8192].ljust(file.stat().st_size, b"\xaa")
        file.write_bytes(damaged[file])
    assert [findings()[check].outcome for check in ("journal", "own cases")] == ["failed"] * 2
    assert all(file.read_bytes() == content for file, content in damaged.items())


def test_a_newer_journal_asks_for_the_newer_release(home):
    with closing(sqlite3.connect(home / "journal.db")) as connection:
        connection.execute("PRAGMA user_version = 999")
    assert "newer release" in storage.check_journal(home).fix


def test_broken_settings_are_explained_without_their_values(home, findings):
    (home / "settings.toml").write_text("sensitivity = 'Silva'")
    finding = findings()["settings"]
    assert finding.outcome == "failed"
    assert "settings.toml: `sensitivity` is <hidden>, but must be one of" in finding.detail


def test_too_little_room(home, monkeypatch):
    assert storage.check_disk(home / "not yet", 10**9).outcome == "warning"
    monkeypatch.setattr(storage, "NEARLY_FULL_MB", 10**9)
    assert storage.check_disk(home, 50).outcome == "failed"


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_no_desktop_fails_unless_alerts_go_elsewhere():
    assert senses.check_notifications(other_channels=False).outcome == "failed"
    assert senses.check_notifications(other_channels=True).outcome == "warning"


def test_a_muted_output(desktop):
    (desktop.folder / "pactl").write_text("#!/bin/sh\necho 'Mute: yes'\n")
    (desktop.folder / "pactl").chmod(0o755)
    assert "muted" in senses.check_sound().detail


def test_a_check_that_hangs_is_a_finding(monkeypatch):
    monkeypatch.setattr(examination, "PATIENCE_SECONDS", 0.1)
    release = threading.Event()
    assert "no answer" in examination._Running("folder 1", release.wait, "fix").finding().detail
    release.set()


@pytest.mark.parametrize(
    "text",
    [
        "The share or drive at /mnt/Ana Silva is not mounted.",
        r"cannot load C:\Users\Ana Silva\x.onnx: bad",
        r"\\Silva\share does not exist",
        "[Errno 13] Permission denied: '/home/Silva/x'",
        "no answer from rtsp://Silva:pw@host/x",
        "two cameras have the `name` 'Silva'",
    ],
)
def test_paths_addresses_and_quoted_values_are_left_out(text, home):
    assert "Silva" not in Scrubber(home, Settings()).scrub(text)
    assert "Silva" not in Scrubber(home, Settings()).scrub(f"{home / 'a Silva' / 'b Silva'}: gone")
