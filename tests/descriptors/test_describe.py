import json

import pytest
from PIL import Image

from emberwatch.descriptors.describing import describe
from tests.descriptors.references import FOLDER, GOLDEN, KEYS

ROCKET = "rocket_320x213.png"


def records(process):
    return [json.loads(line) for line in process.stdout.splitlines()]


def test_prints_the_standards_values_for_the_full_size_picture(emberwatch):
    names = [ROCKET, "mosaic_1031x771.png"]
    options = [word for key in KEYS for word in ("--extractor", key.lower())]
    process = emberwatch("describe", *names, *options, "--json", cwd=FOLDER)
    assert process.returncode == 0
    printed = {(r["path"], r["extractor"]): r["vector"] for r in records(process)}
    assert printed == {
        (name, extractor): pytest.approx(GOLDEN[name][key], abs=1e-9)
        for name in names
        for extractor, key in KEYS.items()
    }


def test_a_turned_photo_is_described_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    with Image.open(FOLDER / ROCKET) as image:
        image.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "turned.png", exif=exif)
    assert describe(tmp_path / "turned.png", "CL").tolist() == GOLDEN[ROCKET]["CL12"]


def test_a_bad_file_is_reported_and_the_rest_described(emberwatch, tmp_path):
    (tmp_path / "a.jpg").touch()
    (tmp_path / "b.png").write_bytes((FOLDER / ROCKET).read_bytes())
    (tmp_path / "notes.txt").write_text("not a picture")
    process = emberwatch("describe", tmp_path, "--json")
    broken, whole = records(process)
    assert (broken["vector"], broken["error"]) == (None, "the file is empty")
    assert whole["vector"] == GOLDEN[ROCKET]["CS256"]
    assert process.returncode == 2


def test_plain_output(emberwatch):
    process = emberwatch("describe", ROCKET, "-e", "TB", cwd=FOLDER)
    assert process.stdout == f"{ROCKET} TB: 3 4 1 1 3\n"


def test_an_empty_folder_and_an_unknown_extractor_are_errors(emberwatch, tmp_path):
    empty, unknown = emberwatch("describe", tmp_path), emberwatch("describe", FOLDER, "-e", "XY")
    assert (empty.returncode, unknown.returncode) == (2, 2)
    assert "holds no pictures" in empty.stderr
    assert "no extractor 'XY'" in unknown.stderr
