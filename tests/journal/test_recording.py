import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest

from emberwatch.descriptors import registry
from emberwatch.journal import tracking, vectors
from emberwatch.journal.journal import Journal
from emberwatch.journal.records import FileFacts, NotInJournal, Sighting
from emberwatch.journal.schema import NewerJournal
from emberwatch.verdicts import Neighbour, Place
from tests.journal.sightings import (
    BOX,
    CLEAR,
    FIRE,
    FOLDER,
    START,
    UNREADABLE,
    judged,
    kinds,
    photo,
)


def test_a_picture_comes_back_as_it_was_recorded(journal):
    facts = {
        "taken": datetime.fromisoformat("2026-08-01T14:00:05+02:00"),
        "place": Place(0.0, -8.25),
        "neighbours": (Neighbour(FIRE, 0.25, "forest"), Neighbour(CLEAR, 0.5, "mine", "abc")),
    }
    vector = np.arange(-128, 128, dtype=np.int16)
    recorded = journal.record(photo(name="a.jpg", vectors={"SC": vector}, **facts))
    seen = journal.pictures.get(recorded.picture)
    assert {name: getattr(seen, name) for name in facts} == facts
    assert (seen.verdict, seen.score, seen.box, seen.seen) == (FIRE, 0.9, BOX, START)
    assert journal.vectors.of(seen.id)["SC"].tolist() == vector.tolist()
    assert dict(journal.files.known(FOLDER, FOLDER)) == {"a.jpg": (100, 1)}
    assert journal.files.entry(FOLDER, seen.path) == seen == journal.pictures.latest(FOLDER)


@pytest.mark.parametrize("name", ["\udcff\udce9.jpg", "'; DROP TABLE pictures; --", "火 %_.JPG"])
def test_any_name_is_kept_exactly(journal, name):
    source = f"/cards/{name}"
    recorded = journal.record(photo(name=name, source=source))
    assert journal.pictures.get(recorded.picture).path == f"{source}/{name}"
    assert list(dict(journal.files.known(source, source))) == [name]
    assert journal.incidents.find(source=source)[0].source == source
    assert journal.outbox.next_for("desktop") == recorded.alert


def test_only_alarms_and_uploads_keep_a_thumbnail(journal):
    upload = Sighting("phone", judged(CLEAR), FileFacts("IMG.jpg", 5, None))
    ids = [journal.record(each).picture for each in (photo(), upload, photo(CLEAR))]
    assert [bool(journal.evidence.stored_thumbnail(each)) for each in ids] == [True, True, False]
    assert dict(journal.files.known("phone", "")) == {}
    with pytest.raises(NotInJournal, match="gone"):
        journal.evidence.thumbnail(ids[2])


def test_picture_incident_and_alert_are_all_or_nothing(journal, monkeypatch):
    monkeypatch.setattr(tracking, "enqueue", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        journal.record(photo())
    assert not journal.pictures.counts()
    assert not dict(journal.files.known(FOLDER, FOLDER))
    assert not journal.incidents.find()


def test_a_second_look_replaces_the_first_and_alerts_once(journal, clock):
    first = journal.record(photo(CLEAR, name="wide.jpg", wants_second_look=True))
    assert [each.id for each in journal.files.awaiting_second_look(FOLDER)] == [first.picture]
    for _ in range(2):
        assert journal.record(photo(name="wide.jpg")).picture == first.picture
        clock.wait(3600)
    assert journal.files.awaiting_second_look() == []
    assert journal.pictures.counts() == {"fire": 1}
    assert kinds(journal) == ["incident"]
    assert journal.incidents.find()[0].pictures == 1


def test_an_overwritten_file_is_a_new_picture_and_the_old_evidence_stays(journal):
    old = journal.record(photo(name="latest.jpg"))
    new = journal.record(photo(name="latest.jpg", mtime=2))
    assert old.picture != new.picture
    assert old.incident != new.incident
    assert dict(journal.files.known(FOLDER, FOLDER)) == {"latest.jpg": (100, 2)}


def test_the_ledger_by_verdict_and_after_renames(journal):
    sighting = photo(name="old.jpg")
    picture = journal.record(sighting).picture
    journal.record(photo(UNREADABLE, name="broken.jpg"))
    renamed = replace(sighting.file, path=os.path.join(FOLDER, "new.jpg"))  # noqa: PTH118
    assert [twin.id for twin in journal.files.twins(FOLDER, renamed)] == [picture]
    assert journal.files.twins(FOLDER, replace(renamed, content_hash="other")) == []
    journal.files.move(FOLDER, sighting.file.path, renamed.path)
    assert journal.pictures.get(picture).path == renamed.path
    assert list(dict(journal.files.known(FOLDER, FOLDER, ["fire", "clear"]))) == ["new.jpg"]
    journal.files.forget(FOLDER, [renamed.path])
    assert list(dict(journal.files.known(FOLDER, FOLDER))) == ["broken.jpg"]


def test_a_leaf_is_never_counted_as_checked_for_fire(journal):
    leaf = {"ranking": [{"species": "Acer", "probability": 0.9}]}
    seen = journal.pictures.get(journal.record(replace(photo(CLEAR), leaf=leaf)).picture)
    assert (seen.verdict, seen.score, seen.leaf) == (None, None, leaf)


def test_a_camera_that_thinks_it_is_the_year_1_still_alerts(journal):
    assert journal.record(photo(taken=datetime(1, 1, 1))).alert


def test_vectors_load_in_order_and_only_of_the_current_version(journal, monkeypatch):
    monkeypatch.setattr(vectors, "ROWS_PER_READ", 2)
    rows = np.random.default_rng(0).integers(0, 255, (5, 256), np.uint8)
    ids = [journal.record(photo(CLEAR, vectors={"CS": row})).picture for row in rows]
    found, matrix = journal.vectors.matrix("CS", after=ids[0])
    assert (found.tolist(), matrix.tolist()) == (ids[1:], rows[1:].tolist())
    current = registry.get_extractor("CS")
    later = replace(current, version="later", kindred=(current.version,))
    monkeypatch.setitem(registry._extractors, "CS", later)
    assert journal.vectors.of(ids[0], kindred=True)["CS"].tolist() == rows[0].tolist()
    assert (journal.vectors.matrix("CS")[1].shape, journal.vectors.of(ids[0])) == ((0, 0), {})
    journal.vectors.store(ids[2], {"CS": rows[0]})
    assert journal.vectors.matrix("CS")[0].tolist() == [ids[2]]


def test_many_writers_on_a_new_file_make_one_incident_of_one_scene(home):
    def record(_):
        with Journal(home) as own:
            return {own.record(photo(seed=1)).incident for _ in range(5)}

    with ThreadPoolExecutor(6) as pool:
        assert len(set().union(*pool.map(record, range(6)))) == 1
    with Journal(home) as journal:
        assert (journal.pictures.counts(), kinds(journal)) == ({"fire": 30}, ["incident"])


def test_the_revision_moves_only_when_someone_writes(journal, home):
    incident = journal.record(photo()).incident
    before = journal.revision()
    journal.tick()
    assert journal.revision() == before
    with Journal(home) as other:
        other.actions.acknowledge(incident)
    assert journal.revision() != before


def test_a_newer_journal_is_refused_and_left_alone(home):
    with closing(sqlite3.connect(home / "journal.db")) as later:
        later.execute("PRAGMA user_version = 99")
    before = (home / "journal.db").read_bytes()
    with pytest.raises(NewerJournal, match="newer"), Journal(home, resilient=True) as journal:
        journal.record(photo())
    assert (home / "journal.db").read_bytes() == before


def test_reading_loads_no_heavy_library(journal):
    journal.record(photo())
    script = (
        "import sys; from emberwatch.journal.journal import Journal; Journal().incidents.active();"
        "print({'numpy', 'PIL', 'sqlite_utils'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_judging_a_file_again_erases_no_evidence(journal):
    fire = journal.record(photo(name="a.jpg"))
    journal.record(photo(CLEAR, name="a.jpg"))
    assert [each.verdict for each in journal.incidents.pictures(fire.incident)] == [FIRE]


def test_the_ledger_is_read_in_pages_whatever_the_names(journal, monkeypatch):
    monkeypatch.setattr("emberwatch.journal.files.NAMES_PER_READ", 2)
    names = ["a", "B", "10", "9", "火", "\udcff", "a\udcfe", "z\udcfd"]
    for name in names:
        journal.record(photo(CLEAR, name=name))
    assert sorted(name for name, _ in journal.files.known(FOLDER, FOLDER)) == sorted(names)
