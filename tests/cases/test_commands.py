import json

from emberwatch.cases.user import UserCases
from tests.cases.drawn import saved


def records(process):
    return [json.loads(line) for line in process.stdout.splitlines()]


def test_cases_travel_to_another_computer(emberwatch, tmp_path, monkeypatch):
    files = [saved(tmp_path / "lamps" / f"{seed}.jpg", seed) for seed in (1, 2)]
    added = emberwatch("cases", "add", "lamps", "--label", "Clear", "--json", cwd=tmp_path)
    assert added.returncode == 0
    assert [(r["path"], r["label"]) for r in records(added)] == [(str(f), "clear") for f in files]
    assert records(emberwatch("cases", "export", tmp_path / "t.zip", "--json"))[0]["cases"] == 2

    monkeypatch.setenv("EMBERWATCH_HOME", str(tmp_path / "other"))
    assert "2 added" in emberwatch("cases", "import", tmp_path / "t.zip").stdout
    assert records(emberwatch("cases", "list", "--json")) == records(added)
    emberwatch("cases", "remove", "lamps/1.jpg", records(added)[1]["id"], cwd=tmp_path, check=True)
    assert UserCases().list() == []


def test_a_bad_file_is_named_and_the_good_ones_are_added(emberwatch, tmp_path):
    (tmp_path / "empty.jpg").touch()
    paths = [tmp_path / "empty.jpg", tmp_path / "typo.jpg", saved(tmp_path / "good.jpg", 1)]
    added = emberwatch("cases", "add", *paths, "--label", "fire", "--json")
    assert added.returncode == 2
    assert [record["path"] for record in records(added)] == [str(paths[2])]
    assert "empty.jpg was not added: the file is empty" in added.stderr
    assert "typo.jpg was not added" in added.stderr


def test_a_note_cannot_steer_the_terminal(emberwatch, tmp_path):
    UserCases().add_file(saved(tmp_path / "a.jpg", 1), "fire", note="\x1b[2J\nlamp")
    _, row = emberwatch("cases", "list").stdout.splitlines()
    assert row.endswith(r"\x1b[2J\nlamp")
