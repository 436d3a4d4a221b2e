import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from PIL import Image

from emberwatch import EmberwatchError, Verdict
from emberwatch.cases import store
from emberwatch.cases.labels import CaseError
from emberwatch.cases.user import UserCases
from emberwatch.cases.views import read_view
from emberwatch.descriptors.registry import get_extractor, register_extractor
from tests.cases.drawn import drawn, saved


def test_reading_creates_nothing(tmp_path):
    cases = UserCases(tmp_path / "new")
    assert (cases.list(), len(cases), cases.revision(), cases.get("x")) == ([], 0, 0, None)
    assert len(cases.matrices(["CS"]).matrices["CS"]) == 0
    with pytest.raises(CaseError, match="no case 'x'"):
        cases.remove("x")
    assert not list(tmp_path.iterdir())


def test_a_case_keeps_an_upright_picture_without_metadata(tmp_path):
    photo = Image.new("RGB", (2000, 1000), "blue")
    photo.paste("red", (0, 0, 1000, 1000))
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "CameraMaker"})
    photo.save(tmp_path / "photo.jpg", exif=exif)
    cases = UserCases()
    case = cases.add_file(tmp_path / "photo.jpg", "FIRE")
    kept = cases.image(case.id)
    assert kept.size == (320, 640)
    assert kept.getpixel((160, 100))[0] > 240
    assert b"CameraMaker" not in cases.jpeg(case.id)
    own_vector = get_extractor("CS").of_view(read_view(tmp_path / "photo.jpg"))
    assert (cases.matrices(["CS"]).matrices["CS"] == own_vector).all()


def test_the_same_picture_is_relabelled_and_keeps_its_note():
    cases = UserCases()
    first = cases.add(drawn(1), Verdict.FIRE, origin="gate", note="lamp")
    second = cases.add(drawn(1), "none", origin="gate")
    assert second.id == first.id
    assert [(case.label, case.note) for case in cases.list()] == [(Verdict.CLEAR, "lamp")]
    assert cases.relabel(first.id, Verdict.SMOKE) == cases.get(first.id)
    assert (len(cases.list("smoke")), len(cases.list("clear"))) == (1, 0)


def test_unreadable_is_no_label():
    with pytest.raises(CaseError, match="not a label"):
        UserCases().add(drawn(1), Verdict.UNREADABLE, origin="")


def test_an_animation_is_refused_since_the_label_may_fit_one_frame_only(tmp_path):
    drawn(1).save(tmp_path / "clip.gif", save_all=True, append_images=[drawn(2)])
    with pytest.raises(EmberwatchError, match="several frames"):
        UserCases().add_file(tmp_path / "clip.gif", "fire")


def test_any_text_is_kept_as_it_is():
    text = "caf\udce9'); DROP TABLE cases; --\0\n火"
    UserCases().add(drawn(1), "fire", origin=text, note=text)
    [case] = UserCases().list()
    assert (case.origin, case.note) == (text, text)


def test_removing_is_all_or_nothing_and_takes_the_picture_too():
    cases = UserCases()
    a, b = (cases.add(drawn(seed), "fire", origin="") for seed in (1, 2))
    with pytest.raises(CaseError, match="no case"):
        cases.remove(a.id, "typo")
    assert len(cases) == 2
    assert cases.remove(a.id, a.id) == [a]
    assert cases.matrices(["CS"]).cases == [b]
    with pytest.raises(CaseError, match="no case"):
        cases.image(a.id)


@pytest.mark.parametrize("tick", [-1, 2])
def test_the_revision_follows_every_change_and_nothing_else(monkeypatch, tick):
    monkeypatch.setattr(store, "_TICK_S", tick)
    watcher, other = UserCases(), UserCases()
    seen = [watcher.revision()]
    case = other.add(drawn(1), "fire", origin="")
    seen.append(watcher.revision())
    other.relabel(case.id, "clear")
    seen.append(watcher.revision())
    other.matrices(["EH"])
    assert watcher.revision() == seen[-1]
    other.remove(case.id)
    assert len({*seen, watcher.revision()}) == 4


def test_vectors_are_computed_once_for_each_version_of_an_extractor():
    calls = []

    def extractor(values):
        return lambda pixels: calls.append(1) or pixels[0, 0, :values]

    for seed in (1, 2):
        UserCases().add(drawn(seed), "fire", origin="")
    for version, values, total_calls in (("1", 3, 2), ("1", 3, 2), ("2", 1, 4), ("2", 1, 4)):
        register_extractor("CORNER", extractor(values), version)
        assert UserCases().matrices(["corner"]).matrices["CORNER"].shape == (2, values)
        assert len(calls) == total_calls


def test_many_writers_lose_nothing(tmp_path):
    files = [saved(tmp_path / f"{seed}.jpg", seed) for seed in range(12)]
    with ThreadPoolExecutor(6) as pool:
        added = list(pool.map(lambda file: UserCases().add_file(file, "clear"), files))
    assert {case.id for case in added} == {case.id for case in UserCases().list()}
    assert len(UserCases()) == 12


def _run(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(b"x" * 5000), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "damaged"),
        (lambda path: _run(path, "PRAGMA user_version = 99"), "newer Emberwatch"),
        (lambda path: _run(path, "PRAGMA application_id = 0"), "not a file of Emberwatch's"),
    ],
)
def test_a_file_we_cannot_use_is_loud_and_left_alone(spoil, message):
    cases = UserCases()
    cases.add(drawn(1), "fire", origin="")
    spoil(cases.path)
    before = cases.path.read_bytes()
    for use in (cases.list, cases.revision, lambda: cases.add(drawn(2), "fire", origin="")):
        with pytest.raises(CaseError, match=message):
            use()
    assert cases.path.read_bytes() == before


def test_a_damaged_picture_is_named_and_costs_only_its_own_case(caplog):
    cases = UserCases()
    damaged = cases.add(drawn(1), "fire", origin="")
    _run(cases.path, "UPDATE pictures SET jpeg = x'ffd8'")
    sound = cases.add(drawn(2), "fire", origin="")
    assert cases.matrices(["CS", "EH"]).cases == [sound]
    assert f"cases remove {damaged.id}" in caplog.text


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege there")
def test_a_file_that_cannot_be_examined_is_a_case_error(home):
    """The agent goes on without its cases after this error alone."""
    (home / "cases.db").symlink_to("cases.db")
    with pytest.raises(CaseError, match="cannot use your cases"):
        UserCases().revision()
