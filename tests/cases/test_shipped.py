import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from emberwatch.cases.building import build_case_base, refresh_vectors
from emberwatch.cases.labels import CaseError
from emberwatch.cases.shipped import ShippedCases, StoredVectors, update_case_base
from emberwatch.cases.views import read_view
from emberwatch.descriptors.default import DEFAULT_DESCRIPTOR
from emberwatch.descriptors.descriptor import Descriptor
from emberwatch.descriptors.registry import PAPER_EXTRACTORS, get_extractor, register_extractor
from tests.cases.drawn import saved

SCRIPT = Path(__file__).parents[2] / "models" / "build_cases.py"
NAMES = ["FIRE/web-fire-0001.jpg", "None/street-0002.png", "Smoke/deep/IMG_7.jpg"]


@pytest.fixture
def folder(tmp_path):
    for seed, name in enumerate(NAMES):
        saved(tmp_path / "survey" / name, seed)
    for stray in ("FIRE/Thumbs.db", "None/notes.txt", "README.md"):
        (tmp_path / "survey" / stray).write_text("not a picture")
    return tmp_path / "survey"


@pytest.fixture
def base(folder, tmp_path):
    path = tmp_path / "base #1?.db" if sys.platform != "win32" else tmp_path / "base #1.db"
    build_case_base(folder, path, ["CS", "SC", "EH"], workers=2)
    return path


def test_a_labelled_folder_becomes_cases(folder, base):
    cases = ShippedCases(base)
    assert cases.labels.tolist() == ["fire", "clear", "smoke"]
    assert cases.sources == ["web-fire", "street", "survey"]
    for name in ("CS", "SC", "EH"):
        expected = np.stack([get_extractor(name).of_view(read_view(folder / n)) for n in NAMES])
        np.testing.assert_array_equal(cases.matrix(name), expected, strict=True)


def test_one_extractor_is_replaced_and_the_rest_kept(folder, base):
    update_case_base(base, meta={"threshold": 0.4})
    before = ShippedCases(base).matrix("CS")
    register_extractor("TINT", lambda pixels: pixels.mean(axis=(0, 1)))
    refresh_vectors(folder, base, ["TINT"])
    register_extractor("TINT", lambda pixels: pixels[0, 0, :2], version="2")
    with pytest.raises(CaseError, match=r"TINT vectors of version 1, but .* version 2"):
        ShippedCases(base).matrix("TINT")

    saved(folder / NAMES[0], seed=99)
    refresh_vectors(folder, base, ["TINT"])
    after = ShippedCases(base)
    assert after.matrix("TINT").shape == (3, 2)
    assert (after.matrix("CS") == before).all()
    assert after.meta == {"threshold": 0.4}


def test_a_failed_update_leaves_the_base_alone(folder, base):
    before = base.read_bytes()
    with pytest.raises(CaseError, match="3 labels, but 2 rows of EM"):
        update_case_base(base, vectors={"EM": StoredVectors("1", np.zeros((2, 4)))})
    with pytest.raises(CaseError, match="not finite"):
        update_case_base(base, vectors={"EM": StoredVectors("1", np.full((3, 4), np.inf))})
    (folder / NAMES[1]).write_bytes(b"")
    with pytest.raises(CaseError, match=r"street-0002\.png is unreadable"):
        refresh_vectors(folder, base, ["CL"])
    (folder / NAMES[1]).unlink()
    with pytest.raises(CaseError, match="1 of its 3 are not in"):
        refresh_vectors(folder, base, ["CL"])
    assert base.read_bytes() == before


def test_a_folder_that_is_no_label_is_named(folder, tmp_path):
    saved(folder / "sunsets" / "a.jpg", 5)
    with pytest.raises(CaseError, match="'sunsets' is not a label"):
        build_case_base(folder, tmp_path / "base.db", ["CS"])


def test_a_missing_extractor_is_named(base):
    with pytest.raises(CaseError, match="no TB vectors, only CS, EH, SC"):
        ShippedCases(base).matrix("tb")


def test_a_missing_base_is_loud_and_not_created(tmp_path):
    with pytest.raises(CaseError, match="is missing"):
        ShippedCases(tmp_path / "cases.db")
    assert not list(tmp_path.iterdir())


def test_a_newer_base_is_refused(base):
    with closing(sqlite3.connect(base)) as connection:
        connection.execute("PRAGMA user_version = 2")
    with pytest.raises(CaseError, match="newer Emberwatch"):
        ShippedCases(base)


def test_damage_is_loud_or_harmless(base):
    def contents():
        cases = ShippedCases(base)
        matrices = [cases.matrix(name).tolist() for name in ("CS", "SC", "EH")]
        return cases.labels.tolist(), cases.sources, cases.meta, matrices

    whole, expected, noticed = base.read_bytes(), contents(), 0
    for place in np.flatnonzero(np.frombuffer(whole, np.uint8))[::3]:
        base.write_bytes(whole[:place] + bytes([whole[place] ^ 0x11]) + whole[place + 1 :])
        try:
            assert contents() == expected
        except CaseError:
            noticed += 1
    assert noticed > 100
    for length in (0, 50, len(whole) // 2):
        base.write_bytes(whole[:length])
        with pytest.raises(CaseError, match="damaged"):
            contents()


def test_the_script_builds_and_updates(folder, tmp_path):
    command = [sys.executable, SCRIPT, folder, "--out", tmp_path / "base.db"]
    subprocess.run([*command, "-e", "cs"], check=True)
    subprocess.run([*command, "--update", "-e", "CL"], check=True)
    assert sorted(ShippedCases(tmp_path / "base.db").versions) == ["CL", "CS"]


def shipped_extractors():
    default = Descriptor.parse(DEFAULT_DESCRIPTOR).extractors
    return {*map(get_extractor, PAPER_EXTRACTORS), *default}


def test_the_shipped_base_is_small_and_serves_every_descriptor():
    cases = ShippedCases()
    assert cases.path.stat().st_size < 10_000_000
    assert set(cases.labels) == {"fire", "smoke", "clear"}
    assert {len(cases.matrix(each.name)) for each in shipped_extractors()} == {len(cases.sources)}


def test_the_shipped_vectors_are_those_of_todays_extractors(data):
    cases = ShippedCases()
    for row in range(0, len(cases), len(cases) // 4):
        view = read_view(data / "fire" / "train" / cases.names[row])
        for extractor in shipped_extractors():
            stored = cases.matrix(extractor.name)[row]
            np.testing.assert_allclose(extractor.of_view(view), stored, rtol=0.01, atol=0.02)
