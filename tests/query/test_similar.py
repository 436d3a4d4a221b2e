import json
import sqlite3
from contextlib import closing

import pytest

from emberwatch import Detector, EmberwatchError, Judgement, Verdict
from emberwatch.cases.user import UserCases
from emberwatch.cases.views import read_view
from emberwatch.descriptors.registry import PAPER_DISTANCES, PAPER_EXTRACTORS
from emberwatch.journal.records import Sighting
from emberwatch.query import journal_search
from emberwatch.query.similar import Searcher, similar
from tests.cases.drawn import saved
from tests.query.seen import UNREADABLE, judged, see


def ids(found):
    return [each.picture for each in found]


def by_brute_force(descriptor, query, files):
    vectors = descriptor.vectors(read_view(query))
    distances = {
        n: descriptor.between(vectors, descriptor.vectors(read_view(file)))[0]
        for n, file in files.items()
    }
    return sorted(distances.items(), key=lambda pair: pair[::-1])


def test_a_fresh_install_finds_shipped_cases_and_creates_nothing(home, tmp_path):
    found = similar(saved(tmp_path / "a.jpg", 1))
    assert [each.kind for each in found] == ["shipped"] * 10
    assert [each.distance for each in found] == sorted(each.distance for each in found)
    assert "path" not in found[0].as_json()
    assert not list(home.iterdir())


def test_real_fires_are_near_fires(data):
    photos = sorted((data / "fire" / "val" / "fire").iterdir())[::40]
    searcher = Searcher()
    labels = [each.label for photo in photos for each in searcher.similar(photo)]
    assert labels.count("fire") > 0.6 * len(labels)


@pytest.mark.parametrize("extractor", PAPER_EXTRACTORS)
def test_all_36_search_the_shipped_cases_the_users_and_the_journal(journal, tmp_path, extractor):
    files = {see(journal, file): file for file in (saved(tmp_path / f"{n}.jpg", n) for n in (1, 2))}
    case = UserCases().add_file(saved(tmp_path / "case.jpg", 3), "smoke")
    for distance in PAPER_DISTANCES:
        with closing(Searcher(descriptor=f"{extractor}/{distance}")) as searcher:
            seen = [(e.picture, e.distance) for e in searcher.similar(files[1], among="journal")]
            assert seen == by_brute_force(searcher.descriptor, files[1], files)
            assert case.id in [each.case for each in searcher.similar(files[1], among="own")]
            assert len(searcher.similar(files[1], 20, among="cases")) == 20
        assert Detector(str(searcher.descriptor)).judge(tmp_path / "case.jpg").verdict.alarms


def test_a_picture_or_case_named_by_id_is_not_its_own_neighbour(files):
    case = UserCases().add_file(files[3], "fire")
    [by_picture], [by_case] = similar(3, 1), similar(case.id, 1)
    assert (by_picture.case, by_picture.path, by_picture.distance) == (case.id, str(files[3]), 0)
    assert (by_case.picture, by_case.path, by_case.distance) == (3, str(files[3]), 0)
    assert similar(files[3].read_bytes(), 1, "journal") == [by_case]


def test_a_radius_takes_all_within_it(files):
    nearest = similar(files[1], 12, "journal")
    assert similar(files[1], None, "journal", radius=nearest[4].distance) == nearest[:5]


def test_a_persons_label_is_shown_before_the_verdict(journal, files):
    journal.actions.label(2, Verdict.SMOKE)
    assert similar(files[2], 1, "journal")[0].label == "smoke"


def test_a_file_labelled_in_the_journal_and_by_name_is_one_case(journal, tmp_path):
    file = saved(tmp_path / "large.jpg", 1, size=(2000, 1500))
    journal.actions.label(see(journal, file), Verdict.CLEAR)
    UserCases().add_file(file, "fire")
    assert [case.label for case in UserCases().list()] == ["fire"]


@pytest.mark.parametrize("small_part", [1, 3, 2000])
def test_a_searcher_follows_the_journal(journal, tmp_path, monkeypatch, small_part):
    monkeypatch.setattr(journal_search, "_SMALL_PART", small_part)
    query, searcher, files = saved(tmp_path / "query.jpg", 0), Searcher(), {}

    def check():
        found = [(each.picture, each.distance) for each in searcher.similar(query, 4, "journal")]
        assert found == by_brute_force(searcher.descriptor, query, files)[:4]

    check()
    late = see(journal, query, judgement=UNREADABLE)
    for seed in range(1, 7):
        file = saved(tmp_path / f"{seed}.jpg", seed)
        files[see(journal, file)] = file
        check()
    assert see(journal, query) == late
    files[late] = query
    check()
    with closing(sqlite3.connect(journal.path)) as connection, connection:
        connection.execute("DELETE FROM pictures WHERE id IN (1, 4)")
    del files[1], files[4]
    check()


def test_a_searcher_follows_the_users_cases(tmp_path):
    file, searcher = saved(tmp_path / "a.jpg", 1), Searcher()
    assert searcher.similar(file, 1)[0].kind == "shipped"
    UserCases().add_file(file, "clear")
    assert searcher.similar(file, 1)[0].kind == "case"


def test_what_cannot_be_compared_is_named(journal, files, caplog):
    frame = journal.record(Sighting("gate", judged(files[5], Verdict.FIRE))).picture
    files[2].unlink()
    saved(files[4], seed=99, size=(99, 99))
    searcher = Searcher(descriptor="EH/CB")
    found = ids(searcher.similar(files[1], 99, "journal"))
    assert sorted(found) == [1, 3, *range(5, 13), frame]
    assert searcher.left_out == [2, 4]
    assert "2 pictures of the journal (id 2, 4) without EH vectors" in caplog.text
    assert len(similar(files[1], 99, "journal")) == 13


def test_computed_vectors_outlive_the_file(files):
    before = similar(1, 99, "journal", descriptor="CL/EU")
    for file in files.values():
        file.unlink()
    assert similar(1, 99, "journal", descriptor="CL/EU") == before


def test_a_picture_recorded_without_vectors_is_found(journal, tmp_path):
    file = saved(tmp_path / "a.jpg", 1)
    picture = see(journal, file, judgement=Judgement(Verdict.CLEAR, 0.0))
    assert ids(similar(file, 5, "journal")) == [picture]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["typo.jpg"], "there is no file typo.jpg"),
        (["77"], "no picture 77"),
        ([__file__], "test_similar.py is unreadable: not a JPEG"),
        (["shipped-0", 0], "1 or more"),
        (["shipped-0", 1, "everything"], "use all, cases"),
        (["shipped-0", 1, "all", float("nan")], "must be a number"),
    ],
)
def test_a_wrong_query_says_why(arguments, message):
    with pytest.raises(EmberwatchError, match=message):
        similar(*arguments)


def test_the_command(emberwatch, files):
    files[2].unlink()
    done = emberwatch("similar", files[1], "-k", 3, "--descriptor", "cl/eu", "--json")
    first, *others = map(json.loads, done.stdout.splitlines())
    assert (first["label"], first["distance"], first["path"]) == ("clear", 0, str(files[1]))
    assert len(others) == 2
    assert "(id 2) without CL vectors" in done.stderr
    assert len(emberwatch("similar", "1").stdout.splitlines()) == 11


def test_the_default_descriptor_needs_no_file(files):
    for file in files.values():
        file.unlink()
    assert (
        len(similar(1, 99, "journal")) == len(similar(1, 99, "journal", descriptor="CS/JF")) == 11
    )
