import os
import time

import pytest

from emberwatch.journal.journal import Journal
from emberwatch.watch import presence, status
from emberwatch.watch.status import read_status


@pytest.fixture
def journal(home, monkeypatch):
    """The journal of an agent that holds the home and has just shown a sign of life."""
    monkeypatch.setattr(status, "_NEXT_BEAT_SECONDS", 0)
    lock = presence.claim(home)
    presence.beat(home)
    with Journal(home) as journal:
        journal.health.beat()
        yield journal
    lock.release()


@pytest.mark.parametrize(
    ("states", "problems"),
    [
        ({"a": "ok"}, []),
        ({"a": "ok", "clip": "ended"}, []),
        ({"a": "ok", "b": "frozen"}, ["b is frozen"]),
        ({"a": "starting"}, ["a is starting"]),
        ({"clip": "ended"}, ["no source is being watched"]),
        ({}, ["no source is being watched"]),
    ],
)
def test_all_is_well_only_while_every_source_is_watched(journal, states, problems):
    journal.health.report("disk", "ok", kind="system")
    for name, state in states.items():
        journal.health.report(name, state, kind="camera")
    found = read_status()
    assert (found.problems, found.exit_code) == (problems, 2 if problems else 0)
    assert [source.name for source in found.sources] == list(states)


def test_a_hung_agent_is_not_taken_for_a_watching_one(journal, home):
    journal.health.report("a", "ok")
    os.utime(home / "heartbeat", (0, time.time() - 60))
    found = read_status()
    assert (found.problems, found.sources[0].state) == (["the agent has hung"], "not watched")


def test_states_that_the_agent_can_no_longer_write_are_not_believed(journal, monkeypatch):
    journal.health.report("a", "ok")
    monkeypatch.setattr(status, "STALE_SECONDS", -1)
    assert "cannot write its journal" in read_status().summary


def test_a_damaged_journal_is_a_problem_and_is_left_alone(home):
    (home / "journal.db").write_bytes(b"not a database" * 100)
    found = read_status()
    assert found.exit_code == 2 and "damaged" in found.journal_error
    assert (home / "journal.db").read_bytes() == b"not a database" * 100
