import json
from zipfile import ZipFile

import numpy as np
import pytest

from emberwatch.cases.archive import Imported, export_cases, import_cases
from emberwatch.cases.labels import CaseError
from emberwatch.cases.user import UserCases
from emberwatch.cases.views import read_view
from emberwatch.descriptors.registry import get_extractor
from tests.cases.drawn import drawn


@pytest.fixture
def team(tmp_path):
    cases = UserCases(tmp_path / "team")
    for seed, label in enumerate(["fire", "smoke", "clear"]):
        cases.add(drawn(seed, (64, 48)), label, origin=f"/caf\udce9/{seed}.jpg", note="火")
    return cases


@pytest.fixture
def stick(team, tmp_path):
    assert export_cases(team, tmp_path / "team.zip") == 3
    return tmp_path / "team.zip"


def rewrite(path, change):
    with ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    index = json.loads(members.pop("cases.json"))
    change(index, members)
    with ZipFile(path, "w") as archive:
        for name, content in {**members, "cases.json": json.dumps(index)}.items():
            archive.writestr(name, content)


def test_cases_arrive_whole_and_a_second_import_changes_nothing(team, stick):
    mine = UserCases()
    assert import_cases(mine, stick) == Imported(added=3)
    assert mine.list() == team.list()
    assert all(mine.jpeg(case.id) == team.jpeg(case.id) for case in team.list())
    assert (mine.matrices(["CS"]).matrices["CS"] == team.matrices(["CS"]).matrices["CS"]).all()
    before = mine.path.read_bytes()
    assert import_cases(mine, stick) == Imported(unchanged=3)
    assert mine.path.read_bytes() == before


def test_the_later_label_stands(team, stick):
    mine = UserCases()
    import_cases(mine, stick)
    fire, smoke, _ = team.list()
    mine.relabel(fire.id, "clear")
    team.relabel(smoke.id, "fire")
    export_cases(team, stick)
    assert import_cases(mine, stick) == Imported(relabelled=1, unchanged=1, outdated=1)
    assert (mine.get(fire.id).label, mine.get(smoke.id).label) == ("clear", "fire")


@pytest.mark.parametrize("vector", [["another version", "A" * 344], ["1", "AAAA"]])
def test_vectors_that_do_not_fit_are_computed_again(stick, vector):
    rewrite(stick, lambda index, _: [c["vectors"].update(CS=vector) for c in index["cases"]])
    mine = UserCases()
    import_cases(mine, stick)
    stored = mine.matrices(["CS"])
    expected = [get_extractor("CS").of_view(read_view(mine.jpeg(c.id))) for c in stored.cases]
    assert (stored.matrices["CS"] == expected).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda index, _: index.update(format=2, cases="anything"), "newer Emberwatch"),
        (lambda index, _: index.update(kind="recipes"), "no export of cases"),
        (lambda index, _: index.pop("cases"), "damaged"),
        (lambda index, _: index["cases"][-1].update(label="lava"), "lava"),
        (lambda index, _: index["cases"][-1].update(labelled="Monday"), "labelled"),
        (lambda _, members: members.popitem(), "pictures/"),
        (lambda _, members: members.update({max(members): b"other"}), "was changed"),
        (lambda _, members: members.update({max(members): bytes(6_000_000)}), "larger than 5 MB"),
    ],
)
def test_a_wrong_file_is_refused_before_anything_is_stored(stick, change, message):
    rewrite(stick, change)
    with pytest.raises(CaseError, match=message):
        import_cases(UserCases(), stick)
    assert not UserCases().path.exists()


def test_damage_anywhere_is_refused_or_harmless(team, stick, tmp_path):
    whole, refused = stick.read_bytes(), 0
    random = np.random.default_rng(1)
    places = [*random.integers(0, len(whole), 30), *range(len(whole) - 300, len(whole), 3)]
    for place in places:
        stick.write_bytes(whole[:place] + bytes([whole[place] ^ 0x41]) + whole[place + 1 :])
        mine = UserCases(tmp_path / str(place))
        try:
            import_cases(mine, stick)
            assert mine.list() == team.list()
        except CaseError:
            refused += 1
            assert not mine.path.exists()
    assert refused > 30


def test_foreign_files_are_neither_imported_nor_overwritten(team, stick, tmp_path):
    drawn(1).save(tmp_path / "photo.jpg")
    with ZipFile(tmp_path / "other.zip", "w") as archive:
        archive.writestr("thesis.txt", "years of work")
    for path in (tmp_path / "photo.jpg", tmp_path / "other.zip", team.path):
        before = path.read_bytes()
        with pytest.raises(CaseError, match="no export of cases"):
            import_cases(UserCases(), path)
        with pytest.raises(CaseError, match="choose another name"):
            export_cases(team, path)
        assert path.read_bytes() == before


def test_an_export_never_replaces_one_that_holds_other_cases(stick):
    """A teammate's file on a shared stick may be the only copy of their cases."""
    mine, before = UserCases(), stick.read_bytes()
    mine.add(drawn(9), "fire", origin="")
    with pytest.raises(CaseError, match="3 cases that you do not have"):
        export_cases(mine, stick)
    assert stick.read_bytes() == before
    import_cases(mine, stick)
    assert export_cases(mine, stick) == 4


def test_a_stick_that_is_not_there_is_named(team, tmp_path):
    with pytest.raises(CaseError, match=r"cannot write .*team\.zip"):
        export_cases(team, tmp_path / "unplugged" / "team.zip")
    with pytest.raises(CaseError, match=r"cannot read .*team\.zip"):
        import_cases(team, tmp_path / "unplugged" / "team.zip")


def test_an_export_never_replaces_a_teammates_later_label(team, stick):
    mine = UserCases()
    import_cases(mine, stick)
    team.relabel(team.list("clear")[0].id, "fire")
    export_cases(team, stick)
    with pytest.raises(CaseError, match="1 later label that you do not have"):
        export_cases(mine, stick)
    assert import_cases(mine, stick) == Imported(relabelled=1, unchanged=2)
    assert export_cases(mine, stick) == 3


def test_an_export_never_replaces_the_backup_of_a_damaged_case(team, stick):
    before = stick.read_bytes()
    with team.store.writing() as connection:
        connection.execute("UPDATE pictures SET jpeg = x'00' WHERE rowid = 1")
    with pytest.raises(CaseError, match="1 case that you do not have"):
        export_cases(team, stick)
    assert stick.read_bytes() == before


def test_a_correction_outlasts_the_import_of_a_clock_that_is_ahead(stick):
    """A kiosk with no network may be years behind the laptop that made the file."""
    ahead = "2999-01-01T00:00:00+00:00"
    rewrite(stick, lambda index, _: [case.update(labelled=ahead) for case in index["cases"]])
    mine = UserCases()
    import_cases(mine, stick)
    mine.relabel(mine.list("clear")[0].id, "fire")
    mine.add(drawn(1, (64, 48)), "fire", origin="")
    assert import_cases(mine, stick) == Imported(unchanged=1, outdated=2)
    assert len(mine.list("fire")) == 3
