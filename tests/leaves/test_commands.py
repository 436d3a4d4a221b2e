import json
import subprocess
import sys

import pytest
from PIL import Image

from tests.leaves.drawn import mask_of, photo_of, save


def records(finished):
    return [json.loads(line) for line in finished.stdout.splitlines()]


def test_train_then_identify(emberwatch, herbarium, tmp_path):
    model = tmp_path / "new" / "trees"
    trained = emberwatch("leaf", "train", herbarium, "--out", model, "--method", "paper", "--json")
    summary = {"method": "paper", "species": 5, "pictures": 40, "cost": 8, "gamma": 2}
    assert trained.returncode == 0 and records(trained)[0].items() >= summary.items()

    (tmp_path / "broken.jpg").write_bytes(b"not a picture, whatever its name")
    paths = ["./oak", tmp_path / "broken.jpg", tmp_path / "new"]
    found = emberwatch("leaf", "identify", *paths, "--model", model, "--json", cwd=herbarium)
    *oaks, broken, empty = records(found)
    assert found.returncode == 2
    assert [oak["path"][:5] for oak in oaks] == ["./oak"] * 8
    assert {oak["ranking"][0]["species"] for oak in oaks} == {"oak"}
    assert set(oaks[0]["ranking"][0]) == {"species", "probability"}
    assert broken["ranking"] == [] and "not a JPEG" in broken["error"]
    assert "no pictures" in empty["error"]


def test_the_starter_needs_no_study_extra_and_states_its_limit(tmp_path):
    blank = save(Image.new("RGB", (200, 200), "white"), tmp_path / "blank.jpg")
    leaf = save(photo_of(mask_of("oak")), tmp_path / "leaf.jpg")
    program = (
        "import sys; sys.modules.update(sklearn=None, scipy=None, matplotlib=None)\n"
        "from emberwatch.cli import main; main()"
    )
    command = [sys.executable, "-c", program, "leaf", "identify", blank, leaf]
    finished = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    lines = finished.stdout.splitlines()
    assert len(lines) == 2 * (1 + 5) and "UNSURE: no single leaf" in lines[0]
    assert "knows its 40 species only" in finished.stderr


def test_evaluate_reports_counts_and_plots(emberwatch, herbarium, tmp_path):
    plot = tmp_path / "confusion.png"
    finished = emberwatch("leaf", "evaluate", herbarium, "--plot", plot, "--json")
    expected = {"method": "best", "pictures": 15, "top1_count": 15, "top5": 1, "mrr": 1}
    assert records(finished)[0].items() >= expected.items()
    with Image.open(plot) as image:
        assert image.format == "PNG"


def test_phog_and_haar_describe_and_find_similar_leaves(emberwatch, herbarium):
    leaf, descriptor = herbarium / "oak" / "000.jpg", "0.7*PHOG/EU + 0.3*HAAR/EU"
    described = emberwatch("describe", leaf, "-e", "PHOG", "-e", "HAAR", "--json")
    assert [len(record["vector"]) for record in records(described)] == [315, 75]
    options = ["--descriptor", descriptor, "--json"]
    emberwatch("cases", "add", herbarium / "oak", "--label", "clear", check=True)
    nearest = records(emberwatch("similar", leaf, *options))[0]
    assert nearest["path"] == str(leaf) and nearest["distance"] < 0.1


def test_phog_and_haar_can_be_evaluated(emberwatch, data):
    options = ["--positive", "Acer_palmatum", "--folds", 2, "--json"]
    descriptors = ["--descriptor", "PHOG/EU", "--descriptor", "HAAR/CB"]
    finished = emberwatch("evaluate", data / "leaves" / "uci-leaf", *descriptors, *options)
    assert [record["auc"] > 0.7 for record in records(finished)] == [True, True]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train", ".", "--out", "."], "is a folder"),
        (["train", "absent", "--out", "m"], "cannot read the folder"),
        (["train", ".", "--out", "m", "--gamma", "0"], "above 0"),
        (["evaluate", ".", "--model", "m", "--search"], "trained already"),
        (["identify", "leaf.jpg", "--model", "absent"], "cannot read the leaf model"),
    ],
)
def test_mistakes_are_named(emberwatch, arguments, cause, tmp_path):
    finished = emberwatch("leaf", *arguments, cwd=tmp_path)
    assert finished.returncode == 2 and cause in finished.stderr
    assert "Traceback" not in finished.stderr and not list(tmp_path.iterdir())
