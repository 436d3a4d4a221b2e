import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps

from emberwatch.descriptors.extractor import DescriptorError
from emberwatch.study.cache import FeatureCache
from emberwatch.study.errors import StudyError
from emberwatch.study.evaluation import evaluate
from emberwatch.study.protocol import Protocol
from emberwatch.study.scenes import group_scenes
from tests.study.pictures import COOL, WARM, blotches, fill, warm_and_cool
from tests.support.registry import own_registry  # noqa: F401


@pytest.fixture
def folder(tmp_path):
    return warm_and_cool(tmp_path / "set")


def by_name(data, values):
    return {
        f.relative_to(data.folder).as_posix(): v for f, v in zip(data.files, values, strict=True)
    }


def stages_of(folder, descriptor="CS/JF"):
    stages = set()
    result = evaluate(folder, descriptor, progress=lambda stage, *_: stages.add(stage)).results[0]
    return stages, result


def test_copies_do_not_flatter_labels_that_mean_nothing(tmp_path):
    for seed in range(40):
        label, image = tmp_path / ("fire", "none")[seed % 2], blotches(seed)
        label.mkdir(exist_ok=True)
        image.save(label / f"{seed}-first.png")
        image.resize((120, 90)).save(label / f"{seed}-small.jpg", quality=50)
        ImageOps.mirror(image).save(label / f"{seed}-mirrored.png")
        ImageEnhance.Brightness(image.crop((3, 2, 157, 118))).enhance(0.8).save(
            label / f"{seed}-cut.png"
        )
    evaluation = evaluate(tmp_path, "CL/EU", Protocol(k=1))
    data = evaluation.data
    originals = [file.name.split("-")[0] for file in data.files]
    assert len(set(zip(originals, data.folds, strict=True))) == len(set(data.scenes)) == 40
    assert evaluation.results[0].f_measure < 0.75


def test_alike_pictures_are_joined_however_far_apart_in_a_long_list():
    sketches = np.random.default_rng(0).integers(0, 256, (1300, 28 * 28), np.uint8)
    sketches[[600, 1299]] = sketches[3]
    sketches[1100] = sketches[700]
    scenes = group_scenes(sketches)
    assert scenes[3] == scenes[600] == scenes[1299] != scenes[700] == scenes[1100]
    assert len(set(scenes)) == 1297


def test_identical_blank_files_are_one_scene(folder):
    for name in "ab":
        Image.new("RGB", (50, 50)).save(folder / "none" / f"{name}.png")
    data = evaluate(folder, "SC/CB").data
    scenes = by_name(data, data.scenes)
    assert scenes["none/a.png"] == scenes["none/b.png"]


def test_subfolders_are_scenes_unless_they_are_too_few(tmp_path):
    for incident in range(10):
        fill(tmp_path / "fire" / f"incident {incident}", [incident, 50 + incident], WARM)
    for year in (100, 200):
        fill(tmp_path / "none" / str(year), range(year, year + 6), COOL)
    data = evaluate(tmp_path, "SC/CB").data
    assert len(set(data.scenes[data.positive])) == 10
    assert len(set(data.scenes[~data.positive])) == 12


@pytest.mark.parametrize(
    "table",
    [
        "file,scene\nfire/0.png,a\nfire/1.png,a\n",
        "\ufeffScene;File\r\n\r\na;fire\\0.png\r\na; ./fire/1.png\r\n;\r\n",
    ],
)
def test_scenes_from_a_table(folder, table):
    (folder / "scenes.csv").write_bytes(table.encode())
    data = evaluate(folder, "SC/CB", Protocol(scenes=folder / "scenes.csv")).data
    scenes = by_name(data, data.scenes)
    assert scenes["fire/0.png"] == scenes["fire/1.png"] != scenes["fire/2.png"]


def test_a_table_of_other_pictures_is_refused(folder):
    (folder / "scenes.csv").write_text("file,scene\nelsewhere/0.png,a\n")
    with pytest.raises(StudyError, match="none of these pictures"):
        evaluate(folder, "SC/CB", Protocol(scenes=folder / "scenes.csv"))


def test_the_seed_decides_the_folds_and_each_has_both_classes(folder):
    sets = [evaluate(folder, "SC/CB", Protocol(seed=seed)).data for seed in (0, 0, 1)]
    first, again, other = (by_name(data, data.folds) for data in sets)
    assert first == again != other
    assert len(set(zip(sets[0].folds, sets[0].positive, strict=True))) == 20


def test_labels_in_any_case_and_stray_files(folder):
    (folder / "fire").rename(folder / "FIRE")
    (folder / "FIRE" / "Thumbs.db").write_text("junk")
    (folder / "FIRE" / "broken.jpg").write_text("this is not a picture at all")
    (folder / "readme.txt").write_text("junk")
    fill(folder / "Smoke", [200, 201], WARM)
    data = evaluate(folder, "SC/CB").data
    assert (data.positive.sum(), len(data.files)) == (12, 26)
    assert [file.name for file in data.unreadable] == ["broken.jpg"]
    assert evaluate(folder, "SC/CB", Protocol(["fire", "SMOKE"])).data.positive.sum() == 14


@pytest.mark.parametrize(
    ("counts", "said"),
    [
        ({}, "no pictures in subfolders"),
        ({"fire": 12}, "at least two labels .* 12 'fire'"),
        ({"fire": 3, "none": 12}, "too few pictures.* 3 'fire', 12 'none'"),
        ({"flames": 12, "none": 12}, "no label is 'fire'.*--positive"),
    ],
)
def test_a_folder_that_cannot_be_evaluated_says_why(tmp_path, counts, said):
    for label, count in counts.items():
        fill(tmp_path / label, range(count))
    with pytest.raises(StudyError, match=said):
        evaluate(tmp_path, "CS/JF")


def test_many_copies_of_one_picture_are_too_few_scenes(folder):
    for seed in range(1, 12):
        shutil.copy(folder / "fire" / "0.png", folder / "fire" / f"{seed}.png")
    with pytest.raises(StudyError, match="1 positive and 12 other scenes"):
        evaluate(folder, "CS/JF")


def test_features_are_extracted_only_when_new_or_stale(folder):
    (first, result), (second, cached) = stages_of(folder), stages_of(folder)
    assert first - second == {"Extracting features"}
    assert cached == result
    assert stages_of(folder, "CL/EU")[0] == first
    blotches(77, WARM).save(folder / "fire" / "0.png")
    assert stages_of(folder)[0] == first
    with (
        closing(FeatureCache()) as cache,
        closing(sqlite3.connect(cache.path)) as database,
        database,
    ):
        database.execute("UPDATE vectors SET version = 'older' WHERE name = 'CS'")
    assert stages_of(folder)[0] == first


def test_a_damaged_cache_is_replaced(folder, home):
    first, result = stages_of(folder)
    [cache] = (home / "cache").iterdir()
    cache.write_bytes(b"not a database" * 100)
    assert stages_of(folder) == (first, result)
    assert "Extracting features" not in stages_of(folder)[0]


def test_it_works_without_a_place_for_the_cache(folder, home):
    (home / "cache").write_text("a file in the way")
    assert stages_of(folder)[1].f_measure == 1


def test_a_users_own_extractor_is_evaluated_afresh_each_time(folder, own_registry):  # noqa: F811
    own_registry.register_distance("gap", lambda x, y: np.abs(x - y).sum(axis=1))
    own_registry.register_extractor("mine", lambda pixels: pixels[..., 0].mean())
    assert stages_of(folder, "MINE/GAP")[1].auc == 1
    own_registry.register_extractor("mine", lambda pixels: 0)
    assert stages_of(folder, "MINE/GAP")[1].auc < 0.8
    own_registry.register_extractor("mine", lambda pixels: np.ones(1 + pixels[0, 0, 0] % 5))
    with pytest.raises(DescriptorError, match="as many values for every picture"):
        stages_of(folder, "MINE/GAP")
