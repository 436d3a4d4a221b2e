import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from emberwatch.leaves.identifier import LeafIdentifier
from emberwatch.leaves.methods import Method
from emberwatch.leaves.places import Ranges
from emberwatch.study.errors import StudyError
from emberwatch.study.leaf_evaluation import evaluate_method, evaluate_model, split
from emberwatch.study.leaf_training import Options, train
from emberwatch.verdicts import Place
from tests.leaves.drawn import mask_of, photo_of, save, write_species
from tests.pictures.samples import encoded, photo

KNOWN = ["elm", "lime", "maple", "oak", "willow"]


def identify(model, image):
    return LeafIdentifier(model).identify(encoded(image, "JPEG", quality=90))


@pytest.mark.parametrize("method", Method)
@pytest.mark.parametrize("species", KNOWN)
def test_a_new_leaf_ranks_its_species_first(models, method, species):
    found = identify(models[method], photo_of(mask_of(species, 99, 2, 230, (360, 300))))
    names, probabilities = zip(*found.ranking, strict=True)
    assert names[0] == species and sorted(names) == KNOWN
    assert list(probabilities) == sorted(probabilities, reverse=True)
    assert sum(probabilities) == pytest.approx(1) and probabilities[0] > 0.6


@pytest.mark.parametrize(("species", "turn"), [(s, 50 + 65 * n) for n, s in enumerate(KNOWN)])
def test_the_best_method_copes_with_turning_shadows_and_the_papers_edge(models, species, turn):
    scene = photo_of(mask_of(species, 99, turn), table=(140, 95, 55), shadow=0.4, fall_off=0.35)
    found = identify(models[Method.BEST], scene)
    assert found.ranking[0].species == species
    assert found.box.centre == pytest.approx((0.5, 0.5), abs=0.1)


@pytest.mark.parametrize("method", Method)
@pytest.mark.parametrize(
    "image",
    [photo_of(mask_of("clover")), photo((640, 480)), Image.new("RGB", (640, 480), "white")],
    ids=["another species", "no leaf", "blank"],
)
def test_what_the_model_does_not_know_is_ranked_but_unsure(models, method, image):
    found = identify(models[method], image)
    assert found.unsure and found.doubt and len(found.ranking) == len(KNOWN)


def test_an_unreadable_file_gets_its_cause_and_no_ranking(models):
    whole = encoded(photo_of(mask_of("oak")), "JPEG")
    found = LeafIdentifier(models[Method.PAPER]).identify(whole[:2000])
    assert "cut-off" in found.error and found.unfinished and found.unsure and not found.ranking


def test_threads_may_share_an_identifier(herbarium, models):
    identifier, paths = LeafIdentifier(models[Method.BEST]), sorted(herbarium.glob("*/000.jpg"))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(identifier.identify, paths)) == list(map(identifier.identify, paths))


def test_place_decides_between_species_that_look_alike_but_cannot_overrule_looks(tmp_path):
    north, south, east = (60.123, 10.456), (38.0, 15.0), (45.0, 130.0)
    write_species(tmp_path / "set" / "northern elm", "elm", 4, north)
    write_species(tmp_path / "set" / "southern elm", "elm", 4, south)
    write_species(tmp_path / "set" / "maple", "maple", 4, east)
    model = train(tmp_path / "set").model

    def first(species, place):
        path = save(photo_of(mask_of(species, 9, 0, 230, (360, 300))), tmp_path / "q.jpg", place)
        return LeafIdentifier(model).identify(path).ranking[0].species

    assert first("elm", north) == "northern elm"
    assert first("elm", south) == "southern elm"
    assert first("maple", north) == "maple"
    assert [60.1, 10.5] in model.ranges.sightings[:, 1:].tolist()


def test_place_is_neutral_when_it_tells_nothing_and_knows_the_date_line():
    even = np.full(3, 1 / 3)
    ranges = Ranges.of(np.arange(3), [Place(-17, 179.9), Place(50, 8), None])
    assert ranges.applied(even, None) is even
    np.testing.assert_allclose(ranges.applied(even, Place(-30, -60)), even, atol=1e-3)
    near, far, unknown = ranges.applied(even, Place(-17, -179.9))
    assert far < unknown < near <= 5 * far


def test_folders_as_people_keep_them(herbarium, tmp_path):
    shutil.copytree(herbarium / "oak", tmp_path / "Quercus robur")
    shutil.copytree(herbarium / "elm", tmp_path / "Ulmus glabra" / "summer")
    write_species(tmp_path / "quercus_robur", "oak", 2)
    write_species(tmp_path / "Érable 楓", "maple", 1)
    write_species(tmp_path / "@eaDir", "lime", 2)
    (tmp_path / "empty").mkdir()
    (tmp_path / "Quercus robur" / "notes.txt").write_text("by the river")
    (tmp_path / "Quercus robur" / "broken.jpg").write_bytes(b"")
    training = train(tmp_path, Options(Method.PAPER))
    assert training.model.species == ("Quercus robur", "Ulmus glabra", "Érable 楓")
    assert len(training.collection.specimens) == 8 + 2 + 8 + 1
    assert [path.name for path in training.collection.unreadable] == ["broken.jpg"]


def test_a_photo_without_a_leaf_is_named_and_spoils_nothing(herbarium, tmp_path):
    shutil.copytree(herbarium, tmp_path / "set")
    stray = save(Image.new("RGB", (300, 200), "grey"), tmp_path / "set" / "oak" / "pocket.jpg")
    training = train(tmp_path / "set")
    assert training.not_found == [stray]
    assert identify(training.model, photo_of(mask_of("oak", 99))).ranking[0].species == "oak"


@pytest.mark.parametrize("method", Method)
def test_two_species_of_two_pictures_are_enough(method, tmp_path):
    for species in ("maple", "willow"):
        write_species(tmp_path / species, species, 2)
    model = train(tmp_path, Options(method)).model
    leaf = photo_of(mask_of("willow", 7, 0, 230, (360, 300)))
    assert identify(model, leaf).ranking[0].species == "willow"


@pytest.mark.parametrize(
    ("counts", "cause"),
    [({}, "no subfolder"), ({"oak": 3}, "2 to 500 species"), ({"oak": 1, "elm": 1}, "too few")],
)
def test_too_little_to_learn_from_is_refused(counts, cause, tmp_path):
    for species, count in counts.items():
        write_species(tmp_path / species, species, count)
    with pytest.raises(StudyError, match=cause):
        train(tmp_path)


def test_a_search_mends_bad_settings(herbarium):
    fixed = train(herbarium, Options(Method.PAPER, cost=0.1, gamma=0.1))
    searched = train(herbarium, Options(Method.PAPER, cost=0.1, gamma=0.1, search=True))
    assert (fixed.trial.cost, fixed.model.machine.gamma) == (0.1, 0.1)
    assert searched.trial.correct.sum() > fixed.trial.correct.sum()
    assert searched.model.machine.gamma == searched.trial.gamma


def test_the_split_takes_the_first_seventy_percent():
    first, rest = split({"a": list(range(90)), "b": list(range(11)), "c": [0]}, 70)
    assert [len(part) for part in first.values()] == [63, 7, 1]
    assert rest["b"] == [7, 8, 9, 10]


def test_metrics_count_ranks_and_keep_other_species_apart(models, tmp_path):
    write_species(tmp_path / "OAK", "oak", 3, first_seed=50)
    write_species(tmp_path / "elm", "willow", 1, first_seed=50)
    write_species(tmp_path / "clover", "clover", 2)
    evaluation = evaluate_model(tmp_path, models[Method.BEST])
    figures, rank = evaluation.as_json(), evaluation.answers[-1].rank
    assert (figures["pictures"], figures["top1"], figures["top5"]) == (4, 0.75, 1)
    assert rank > 1 and evaluation.mean_reciprocal_rank == pytest.approx((3 + 1 / rank) / 4)
    assert (figures["other_species"], figures["other_species_unsure"]) == (2, 2)
    assert evaluation.confusion()[KNOWN.index("elm"), KNOWN.index("willow")] == 1


@pytest.mark.parametrize(
    ("name", "method", "least"),
    [("uci-leaf", "paper", 0.85), ("uci-leaf", "best", 0.985), ("aveiro-photos", "best", 0.8)],
)
def test_accuracy_on_real_leaves(data, name, method, least):
    assert evaluate_method(data / "leaves" / name, Options(method)).as_json()["top1"] >= least


def test_the_starter_knows_its_leaves_and_doubts_other_photos(data):
    starter = LeafIdentifier()
    found = starter.identify(data / "leaves" / "uci-leaf" / "Quercus_robur" / "001.jpg")
    assert found.ranking[0].species == "Quercus_robur" and not found.unsure
    others = sorted((data / "fire" / "val").glob("*/*"))[::50]
    assert others and all(starter.identify(path).unsure for path in others)
