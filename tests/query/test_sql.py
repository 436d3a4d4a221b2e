import json
import math
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

from emberwatch import Detector, EmberwatchError
from emberwatch.cases.shipped import ShippedCases
from emberwatch.cases.user import UserCases
from emberwatch.cases.views import read_view
from emberwatch.descriptors.registry import get_extractor, register_extractor
from emberwatch.query import functions
from emberwatch.query.binding import NAMES
from emberwatch.query.similar import similar
from emberwatch.query.sql import Session, query
from tests.cases.drawn import saved
from tests.query.seen import UNREADABLE, see
from tests.support.scenes import fire_picture, plain_picture

MANUAL = (Path(__file__).parents[2] / "docs" / "sql.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```sql\n(.*?)```", MANUAL, re.DOTALL)


def value(expression, *parameters):
    [row] = query(f"SELECT {expression} AS it", parameters)
    return row["it"]


def test_extract_takes_a_file_its_bytes_or_an_id(files):
    case = UserCases().add_file(files[2], "fire")
    expected = get_extractor("SC").of_view(read_view(files[2])).tolist()
    for picture in (files[2], files[2].read_bytes(), 2, "2", case.id):
        assert json.loads(value("extract(?, 'sc')", picture)) == expected
    assert (
        json.loads(value("extract('shipped-7', 'CL')")) == ShippedCases().matrix("CL")[7].tolist()
    )


def test_distance_between_vectors_and_between_pictures(files):
    assert value("distance('[0, 0]', '[3, 4]', 'EU')") == 5
    assert value("distance('[1, 2]', '[2, 1]', 'JF')") == pytest.approx(2 * math.log(2))
    between = value("distance(?, 2, 'CS/JF')", files[1])
    assert between > 0
    assert between == value("distance(extract(1, 'CS'), extract(2, 'CS'), 'JF')")
    assert between == value("distance(extract(1, 'CS'), 2, 'CS/JF')")
    assert value("distance(?, 1)", files[1]) == 0


@pytest.mark.parametrize("few_rows", [3, 100])
@pytest.mark.parametrize("descriptor", [None, "CS/KU", "0.5*EH/CA + SC/JF"])
def test_knn_and_within_equal_ordering_by_distance(files, monkeypatch, descriptor, few_rows):
    monkeypatch.setattr(functions, "_FEW_ROWS", few_rows)
    given = {"file": str(files[3]), "d": descriptor}
    everything = query("SELECT id, distance(:file, id, :d) AS d FROM pictures ORDER BY 2", given)
    expected = [(str(row["id"]), row["d"]) for row in everything[:5]]
    assert list(json.loads(value("knn(?, 5, ?)", files[3], descriptor)).items()) == expected
    inside = value("within(?, ?, ?)", files[3], expected[-1][1], descriptor)
    assert list(json.loads(inside).items()) == expected


def test_the_ids_narrow_the_search_before_the_nearest_are_taken(files):
    north = "(SELECT json_group_array(id) FROM pictures WHERE source = 'north')"
    expected = [str(each.picture) for each in similar(files[2], 12, "journal") if each.picture % 2]
    assert list(json.loads(value(f"knn(2, 4, {north})"))) == expected[:4]
    assert list(json.loads(value(f"knn(2, 99, NULL, {north})"))) == expected
    assert value("knn(2, 4, '[]')") == value("knn(NULL, 4)") == "{}"


def test_a_picture_without_vectors_never_sorts_first(journal, files, tmp_path, caplog):
    (tmp_path / "empty.jpg").touch()
    unreadable = see(journal, tmp_path / "empty.jpg", judgement=UNREADABLE)
    files[2].unlink()
    rows = query("SELECT id FROM pictures ORDER BY distance(1, id, 'CL/EU'), id")
    assert [rows[0]["id"], rows[-2]["id"], rows[-1]["id"]] == [1, 2, unreadable]
    assert "picture 2 is gone" in caplog.text
    assert value("extract(2, 'CL')") is None


def test_cases_are_a_table_and_can_be_searched(tmp_path):
    file = saved(tmp_path / "a.jpg", 1)
    nearest = "SELECT c.* FROM json_each(knn_cases(?, 1)) n JOIN cases c ON c.id = n.key"
    with Session() as session:
        [shipped] = session.query(nearest, [str(file)])
        case = UserCases().add_file(file, "smoke", note="chimney")
        [own] = session.query(nearest, [str(file)])
    assert own == {
        "id": case.id,
        "label": "smoke",
        "source": str(file),
        "own": 1,
        "note": "chimney",
    }
    assert value("case_label(?)", shipped["id"]) == shipped["label"]
    assert value("case_source(?)", shipped["id"]) == shipped["source"]
    assert value("within_cases(?, 0)", file) == json.dumps({case.id: 0.0})
    assert value("(SELECT count(*) FROM cases)") == len(ShippedCases()) + 1


def test_classify_with_k_is_the_majority_of_the_nearest_cases(files):
    for picture in (1, 2, 3):
        votes = Counter(each.label for each in similar(picture, 15, "cases", descriptor="CS/JF"))
        assert value("classify(?, 'CS/JF', 15)", picture) == votes.most_common(1)[0][0]
    UserCases().add_file(files[1], "smoke")
    assert value("classify(1, 'CS/JF', 1)") == "smoke"


def test_classify_without_k_is_the_detectors_verdict(journal, tmp_path):
    for name, image in (("fire", fire_picture(1)), ("clear", plain_picture(1))):
        image.save(file := tmp_path / f"{name}.png")
        assert value("classify(?)", file) == value("classify(?)", see(journal, file)) == name
        assert value("classify(?, 'CL/EU')", file) == Detector("CL/EU").judge(file).verdict
    assert value("classify(?)", __file__) == "unreadable"


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM pictures",
        "WITH x AS (SELECT 1) UPDATE pictures SET source = 'x'",
        "DELETE FROM cases",
        "DROP TABLE vectors",
        "CREATE TEMP TABLE t (a)",
        "ATTACH :file AS other",
        "VACUUM INTO :file",
        "PRAGMA query_only = OFF",
        "PRAGMA user_version = 9",
        "BEGIN IMMEDIATE",
    ],
)
def test_nothing_can_be_written(journal, tmp_path, statement):
    see(journal, saved(tmp_path / "a.jpg", 1))
    before = journal.revision()
    with pytest.raises(EmberwatchError, match="read-only"):
        query(statement, {"file": str(tmp_path / "new.db")})
    assert journal.revision() == before
    assert not (tmp_path / "new.db").exists()


def test_without_a_journal_the_tables_are_empty_and_nothing_is_created(home):
    assert value("(SELECT count(*) FROM pictures)") == 0
    assert value("knn('shipped-1', 3)") == "{}"
    assert "verdict" in [row["name"] for row in query("PRAGMA table_info(pictures)")]
    with pytest.raises(EmberwatchError, match="read-only"):
        query("DROP TABLE pictures")
    assert not list(home.iterdir())


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("SELEC 1", "syntax error"),
        ("SELECT 1; SELECT 2", "one statement"),
        ("SELECT :forgotten", "binding"),
        ("SELECT knn('typo.jpg', 3)", r"knn\(\): there is no file typo.jpg"),
        ("SELECT knn(99, 3)", "no picture 99"),
        ("SELECT knn('shipped-1')", r"knn\(picture, k \[, descriptor\] \[, ids\]\)"),
        ("SELECT knn('shipped-1', 2.5)", "whole number"),
        ("SELECT knn('shipped-1', 2, 'CS/JF', 'north')", "json_group_array"),
        ("SELECT knn('shipped-1', 2, 'CS/JF', 7)", "json_group_array"),
        ("SELECT within('shipped-1', 'near')", "must be a number"),
        ("SELECT extract('shipped-1', 'XX')", "no extractor 'XX'"),
        ("SELECT extract('shipped-1', 'CS/JF')", "extractor alone"),
        ("SELECT knn_cases('[1, 2]', 3, 'CS/EU')", "CS has 256 values, not 2"),
        ("SELECT distance('[1]', '[1, 2]', 'EU')", "cannot compare 1 values with 2"),
        ("SELECT distance('[1]', '[null]', 'EU')", "not a vector"),
        ("SELECT distance('[1]', '[2]')", "not enough"),
        ("SELECT classify('shipped-1')", "give k"),
    ],
)
def test_a_wrong_query_says_why(statement, message):
    with pytest.raises(EmberwatchError, match=message):
        query(statement)


def test_a_registered_extractor_works_but_for_the_shipped_cases(files):
    register_extractor("SHADE", lambda pixels: pixels.mean(axis=(0, 1)))
    assert value("knn(?, 1, 'SHADE/EU')", files[4]) == '{"4": 0.0}'
    with pytest.raises(EmberwatchError, match="has no SHADE vectors"):
        value("knn_cases(4, 1, 'SHADE/EU')")


def test_a_time_compared_with_text_is_pointed_out(caplog):
    query("SELECT 1 FROM pictures WHERE time >= unixepoch('2026-08-03') AND date(seen) > '2026-08'")
    assert not caplog.text
    query("SELECT 1 FROM pictures p WHERE p.seen >= '2026-08-03'")
    assert "`seen` is a number" in caplog.text


def test_a_damaged_or_newer_journal_is_named(home):
    with closing(sqlite3.connect(home / "journal.db")) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(EmberwatchError, match="newer Emberwatch"):
        query("SELECT 1")
    (home / "journal.db").write_bytes(b"x" * 5000)
    with pytest.raises(EmberwatchError, match="cannot read the journal"):
        query("SELECT 1")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8_is_a_picture_like_any_other(journal, tmp_path):
    file = saved(tmp_path / os.fsdecode(b"caf\xe9.jpg"), 1)
    see(journal, file)
    assert query("SELECT distance(path, id) AS d FROM pictures") == [{"d": 0}]
    assert value("distance(?, 1)", file) == 0


@pytest.mark.parametrize("example", EXAMPLES)
def test_the_manuals_examples_give_rows(files, example):
    assert query(example, {"photo": str(files[1])})


def test_the_manuals_first_example_means_what_it_says(files):
    since_monday = range(1, date.today().weekday() + 2)
    nearest = [each.picture for each in similar(files[2], 12, "journal")]
    found = [row["id"] for row in query(EXAMPLES[0], {"photo": str(files[2])})]
    assert found == [n for n in nearest if n % 2 and n in since_monday]


def test_the_manual_names_every_function():
    assert all(f"`{name}(" in MANUAL for name in NAMES)


def test_text_made_from_a_name_that_is_not_utf8_is_returned():
    assert value("x'636166e9' || '.jpg'") == "caf\udce9.jpg"


def test_the_command(emberwatch, files):
    text = "SELECT id, id, x'00' AS b, distance(:p, NULL) AS d, :p AS p FROM pictures LIMIT 1"
    row = json.loads(emberwatch("sql", text, "-p", "p=it's=", "--json").stdout)
    blob = {"$base64": True, "encoded": "AA=="}
    assert row == {"id": 1, "id_2": 1, "b": blob, "d": None, "p": "it's="}
    table = emberwatch("sql", "SELECT char(27) || '[2J' AS text, 1.5 AS n").stdout
    assert table.splitlines() == ["text       n", r"\x1b[2J  1.5"]
    refused = emberwatch("sql", "DELETE FROM pictures", "--json")
    assert (refused.returncode, refused.stdout) == (2, "")


def sqlite_utils(*arguments):
    command = [sys.executable, "-m", "sqlite_utils", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_plugin_searches_the_journal_that_was_opened(journal, files, tmp_path, monkeypatch):
    expected = value("knn(3, 4)")
    journal.close()
    copy = shutil.copy(journal.path, tmp_path / "north-kiosk.db")
    in_home = sqlite_utils("memory", "SELECT knn(3, 4) AS n")
    monkeypatch.setenv("EMBERWATCH_HOME", str(tmp_path / "elsewhere"))
    in_copy = sqlite_utils(copy, "SELECT knn(3, 4) AS n")
    assert json.loads(in_home.stdout) == json.loads(in_copy.stdout) == [{"n": expected}]
    assert "there is no file typo.jpg" in sqlite_utils(copy, "SELECT knn('typo.jpg', 4)").stderr


def test_the_plugin_loads_nothing_until_it_is_called():
    script = "import sys, sqlite_utils; sqlite_utils.Database(memory=True); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "emberwatch.query.plugin" in loaded
    assert not {"PIL", "onnxruntime", "emberwatch.query.functions"} & set(loaded)
