import random
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager

import pytest

from emberwatch.journal import connections, store
from emberwatch.journal.connections import JournalUnavailable
from emberwatch.journal.journal import Journal
from tests.journal.sightings import CLEAR, FIRE, FOLDER, SMOKE, HandClock, frame, kinds, photo

WRITER = """
from emberwatch.journal.journal import Journal
from tests.journal.sightings import CLEAR, FIRE, photo
import os, itertools
journal = Journal(resilient=True)
for n in itertools.count():
    name = f"{os.getpid()}-{n}"
    journal.record(photo(FIRE if n % 2 else CLEAR, name=name, seed=name))
    print(name, flush=True)
"""


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(store, "AGENT_PATIENCE_S", 0.01)
    monkeypatch.setattr(store, "COMMAND_PATIENCE_S", 0.01)


@contextmanager
def locked(journal):
    with closing(sqlite3.connect(journal.path)) as intruder:
        intruder.execute("BEGIN EXCLUSIVE")
        yield


@contextmanager
def full(journal):
    """SQLite's own limit on a file's size gives the error of a full disk."""
    prepare = connections._prepare
    with pytest.MonkeyPatch.context() as patch:
        limit = "PRAGMA max_page_count = 1"
        patch.setattr(connections, "_prepare", lambda db, s: (prepare(db, s), db.execute(limit)))
        journal.close()
        yield
        journal._store._disk.close()


def ticks(journal, clock, count=3):
    for _ in range(count):
        clock.wait(6)
        journal.tick()


def drain(journal):
    delivered = []
    while alert := journal.outbox.next_for("desktop"):
        journal.outbox.delivered("desktop", alert)
        delivered.append(alert.title)
    return delivered


@pytest.mark.parametrize(("fault", "words"), [(locked, "locked"), (full, "disk full")])
def test_alerts_go_on_while_the_file_fails_and_all_is_saved_after(
    journal, clock, home, fault, words
):
    burning = journal.record(frame()).incident
    with fault(journal):
        assert journal.record(frame(score=0.95)).incident == burning
        new = journal.record(photo(name="new.jpg"))
        ticks(journal, clock)
        assert drain(journal) == ["FIRE: gate", "FIRE: north", f"Emberwatch journal: {words}"]
        journal.actions.acknowledge(burning)
        assert [each.id for each in journal.incidents.active()] == [new.incident, burning]
        assert journal.evidence.stored_thumbnail(new.picture)
        assert list(dict(journal.files.known(FOLDER, FOLDER))) == ["new.jpg"]
    ticks(journal, clock)
    with Journal(home) as saved:
        assert drain(saved) == ["Emberwatch journal: back to normal"]
        assert saved.pictures.counts() == {"fire": 3}
        assert saved.incidents.get(burning).state == "acknowledged"
        assert saved.files.entry(FOLDER, f"{FOLDER}/new.jpg").id == new.picture
        assert saved.evidence.stored_thumbnail(new.picture)
        assert saved.health.sources() == []


def test_a_brief_lock_troubles_nobody(journal, clock):
    journal.record(photo(CLEAR))
    with locked(journal):
        journal.record(photo(CLEAR))
        journal.tick()
    ticks(journal, clock)
    assert (kinds(journal), journal.pictures.counts()) == ([], {"clear": 2})


def test_a_file_that_cannot_even_be_read_at_the_start_keeps_its_pictures(home, clock):
    with Journal(home) as earlier:
        old = earlier.record(photo(name="old.jpg"))
    intruder = sqlite3.connect(home / "journal.db")
    intruder.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
    with Journal(home, resilient=True, clock=clock) as journal:
        new = journal.record(photo(name="new.jpg"))
        intruder.close()
        ticks(journal, clock)
        best = [journal.incidents.get(each.incident).picture for each in (old, new)]
        assert [p.path[-7:] for p in journal.pictures.many(best)] == ["old.jpg", "new.jpg"]


def test_a_command_names_the_fault_and_repairs_nothing(journal, home, emberwatch):
    incident = journal.record(photo()).incident
    refused = pytest.raises(JournalUnavailable, match="locked by another program")
    with locked(journal), refused, Journal(home) as command:
        command.actions.acknowledge(incident)
    journal.close()
    journal.path.write_bytes(b"no database" * 1000)
    result = emberwatch("incidents")
    assert (result.returncode, "is damaged" in result.stderr) == (2, True)
    assert journal.path.read_bytes() == b"no database" * 1000


DAMAGE = {
    "overwritten": lambda data: random.Random(0).randbytes(len(data)),
    "cut off": lambda data: data[: len(data) // 3],
    "zeroed after the schema": lambda data: data[:16384].ljust(len(data), b"\0"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_set_aside_untouched_each_time(journal, clock, home, damage):
    damaged = set()
    for _ in range(2):
        journal.record(photo())
        journal.close()
        damaged.add(content := DAMAGE[damage](journal.path.read_bytes()))
        journal.path.write_bytes(content)
        recorded = journal.record(photo())
        assert journal.outbox.next_for("desktop") == recorded.alert
        ticks(journal, clock)
        assert {path.read_bytes() for path in home.glob("journal-damaged-*.db")} == damaged
        assert any("set aside as journal-damaged-" in a.detail for a in journal.outbox.alerts())
        with Journal(home) as fresh:
            assert [each.id for each in fresh.incidents.find()] == [recorded.incident]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows guards a file that is open")
@pytest.mark.parametrize("harm", ["overwrite", "delete"])
def test_harm_to_the_open_file_costs_no_channel_source_or_alert(journal, clock, home, harm):
    journal.outbox.use_channels(["desktop", "webhook"])
    journal.health.report("gate", "ok", kind="camera")
    checkpoint = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute(sys.argv[2])"
    subprocess.run(
        [sys.executable, "-c", checkpoint, journal.path, "PRAGMA wal_checkpoint(TRUNCATE)"]
    )
    if harm == "delete":
        journal.path.unlink()
    else:
        journal.path.write_bytes(b"x" * 200_000)
    alert = journal.record(frame()).alert
    ticks(journal, clock)
    journal.health.beat()
    with Journal(home) as fresh:
        assert fresh.outbox.next_for("webhook") == alert
        assert [source.name for source in fresh.health.sources()] == ["gate"]
    aside = [path.read_bytes() for path in home.glob("journal-damaged-*.db")]
    assert aside == ([] if harm == "delete" else [b"x" * 200_000])


def test_a_crashed_agents_log_is_not_written_into_a_damaged_file(home, clock):
    with subprocess.Popen([sys.executable, "-c", WRITER], stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        writer.kill()
    (home / "journal.db").write_bytes(b"x" * 200_000)
    with Journal(home, resilient=True, clock=clock) as journal:
        assert journal.record(photo()).alert
        ticks(journal, clock)
    assert [path.read_bytes() for path in home.glob("journal-damaged-*.db")] == [b"x" * 200_000]


def test_a_home_that_cannot_be_made_still_alerts(tmp_path):
    (tmp_path / "file").touch()
    with Journal(tmp_path / "file" / "home", resilient=True) as journal:
        assert journal.record(photo()).alert == journal.outbox.next_for("desktop")


def test_kill_9_leaves_each_picture_whole_with_its_alert(home):
    told, moments = [], random.Random(1)
    for _ in range(4):
        with subprocess.Popen([sys.executable, "-c", WRITER], stdout=subprocess.PIPE) as writer:
            told += [writer.stdout.readline().decode().strip() for _ in range(4)]
            time.sleep(moments.uniform(0, 0.05))
            writer.kill()
    with Journal(home) as journal:
        assert set(told) <= set(dict(journal.files.known(FOLDER, FOLDER)))
        fires = journal.pictures.counts()["fire"]
        assert fires == len(journal.incidents.find(limit=None)) == len(drain(journal))


def a_days_work(home, seed, with_faults):
    """What people were told and what is left, after seeded sightings, actions and waits."""
    dice, clock, told = random.Random(seed), HandClock(), []
    with Journal(home, resilient=True, clock=clock) as journal, ExitStack() as lock:
        journal.tick()
        for step in range(80):
            verdict, number = dice.choice([FIRE, SMOKE, CLEAR]), dice.randrange(3)
            sightings = frame(verdict, f"camera {number}"), photo(verdict, seed=number)
            journal.record(dice.choice(sightings))
            if dice.random() < 0.3:
                journal.actions.acknowledge(*(each.id for each in journal.incidents.active(1)))
            if dice.random() < 0.3:
                lock.close()
                if with_faults and step % 2:
                    lock.enter_context(locked(journal))
            clock.wait(dice.choice([6, 200]))
            journal.tick()
            told += [title for title in drain(journal) if "journal" not in title]
        lock.close()
        ticks(journal, clock)
    with Journal(home) as saved:
        found = saved.incidents.find(limit=None)
        left = [(each.source, each.state, each.verdict, each.pictures) for each in found]
        return (
            told,
            left,
            len(dict(saved.files.known(FOLDER, FOLDER))),
            saved.pictures.counts()["clear"],
        )


@pytest.mark.parametrize("seed", range(2))
def test_locks_at_any_moment_change_nothing_that_people_see(tmp_path, seed):
    assert a_days_work(tmp_path / "a", seed, True) == a_days_work(tmp_path / "b", seed, False)
