"""The journal's disk fills up, and its file is locked or damaged. Alerts must go on."""

import shlex
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from benchmarks.drill.stage import Stage, as_seen_by, own_mounts
from emberwatch.journal.journal import Journal
from emberwatch.watch.presence import last_beat
from tests.support.agent import RunningAgent
from tests.support.desktop import eventually

# The disk is a few megabytes of memory.
_SMALL_DISK = "import emberwatch.watch.machine as m; m.NEARLY_FULL_MB = m.ROOM_AGAIN_MB = 2"


def full_disk(stage: Stage) -> str:
    mount = f"mount -t tmpfs -o size=16m none {shlex.quote(str(stage.home))}"
    agent = stage.start(wrapper=own_mounts(mount), prelude=_SMALL_DISK)
    home = as_seen_by(agent, stage.home)
    stage.prove_watching(agent)
    with suppress(OSError):
        (home / "filler").write_bytes(bytes(20_000_000))
    beat = last_beat(home)
    stage.prove_watching(agent)
    agent.wait_for("health", source="disk", state="disk-full")
    agent.wait_for("health", source="journal", state="disk-full")
    eventually(lambda: last_beat(home) != beat)
    (home / "filler").unlink()
    agent.wait_for("health", source="disk", state="ok")
    agent.wait_for("health", source="journal", state="ok")
    _assert_alerted_once_each(agent, 2)
    return "alerted while full, said so, and recovered"


def locked_journal(stage: Stage) -> str:
    agent = stage.start()
    with closing(sqlite3.connect(stage.home / "journal.db", timeout=30)) as other:
        other.execute("BEGIN EXCLUSIVE")
        stage.prove_watching(agent)
        agent.wait_for("health", source="journal", state="locked")
    agent.wait_for("health", source="journal", state="ok")
    agent.kill()
    with Journal(stage.home) as journal:
        assert len(journal.incidents.find()) == 1
    _assert_alerted_once_each(agent, 1)
    return "alerted while locked, said so, and saved it afterwards"


def corrupt_journal(stage: Stage) -> str:
    """First its pages are damaged, under a sound header; then all of it."""
    with stage.start() as agent:
        stage.prove_watching(agent)
    for sound_bytes in (4096, 0)[: stage.size(1, 2)]:
        damaged = _damage(stage, stage.home / "journal.db", sound_bytes)
        with stage.start() as agent:
            stage.prove_watching(agent)
            agent.wait_for("health", source="journal", state="damaged")
            agent.wait_for("health", source="journal", state="ok")
        assert damaged in [path.read_bytes() for path in stage.home.glob("journal-damaged-*.db")]
        with Journal(stage.home) as journal:
            assert journal.incidents.find()
    return "set aside byte for byte, reported, and watched on"


def _damage(stage: Stage, path: Path, sound_bytes: int) -> bytes:
    sound = path.read_bytes()
    path.write_bytes(sound[:sound_bytes] + stage.chance.randbytes(len(sound) - sound_bytes))
    return path.read_bytes()


def _assert_alerted_once_each(agent: RunningAgent, fires: int) -> None:
    incidents = [alert["incident"] for alert in agent.find("alert", kind="incident")]
    assert len(incidents) == len(set(incidents)) == fires
