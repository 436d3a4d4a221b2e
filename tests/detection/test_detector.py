from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from io import BytesIO
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
from PIL import Image

from emberwatch import Box, Detector, EmberwatchError, Sensitivity, Verdict
from emberwatch.cases.shipped import ShippedCases
from emberwatch.descriptors.embedding import Maps
from emberwatch.descriptors.onnx_network import open_network
from emberwatch.detection.voting import SURELY, SURELY_NOT, BalancedVoters, Calibration
from emberwatch.paths import shipped_file
from tests.support.scenes import fire_picture, plain_picture, smoke_picture, with_flame

NETWORKS = "fire.onnx", "fire-closer.onnx"


def encoded(image, format="JPEG", **options):
    file = BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def holds(box, point):
    return box[0] <= point[0] <= box[2] and box[1] <= point[1] <= box[3]


@pytest.fixture
def detector():
    return Detector()


@pytest.mark.parametrize("seed", range(12))
def test_drawn_scenes_are_judged_as_named(detector, seed):
    scenes = (fire_picture, smoke_picture, plain_picture)
    verdicts = [detector.judge(encoded(scene(seed))).verdict for scene in scenes]
    assert verdicts == [Verdict.FIRE, Verdict.SMOKE, Verdict.CLEAR]


def test_no_large_drawn_fire_is_missed(detector):
    judgements = detector.judge_many(encoded(fire_picture(seed), quality=90) for seed in range(60))
    assert [seed for seed, each in enumerate(judgements) if each.verdict is not Verdict.FIRE] == []


def test_a_verdict_comes_with_its_neighbours_nearest_first(detector):
    judgement = detector.judge_image(fire_picture())
    distances = [neighbour.distance for neighbour in judgement.neighbours]
    assert distances == sorted(distances)
    assert judgement.neighbours[0].label is Verdict.FIRE
    assert set(judgement.vectors) == {"EM", "CS", "SC"}


@pytest.mark.parametrize("flame", [(0.02, 0.6, 0.22, 0.95), (0.75, 0.4, 0.95, 0.7)])
def test_the_box_is_in_the_upright_picture(detector, flame):
    sideways = with_flame(plain_picture(), flame).transpose(Image.Transpose.ROTATE_90)
    exif = Image.Exif()
    exif[0x0112] = 6
    assert holds(flame, detector.judge(encoded(sideways, exif=exif)).box.centre)


def test_a_crops_box_is_in_the_frame(detector):
    flame = (0.7, 0.7, 0.76, 0.8)
    frame = with_flame(plain_picture(size=(1920, 1080)), flame)
    assert holds(flame, detector.judge_crop(frame, Box(0.6, 0.6, 0.85, 0.9)).box.centre)


def test_one_burning_frame_makes_an_animation_fire(detector):
    first, *others = [fire_picture() if index == 5 else plain_picture(index) for index in range(7)]
    animation = encoded(first, "WEBP", save_all=True, append_images=others)
    assert detector.judge(animation).verdict is Verdict.FIRE


@pytest.mark.parametrize("data", [b"", b"not a picture at all", encoded(fire_picture())[:5000]])
def test_a_bad_file_is_unreadable_and_never_clear(detector, data):
    judgement = detector.judge(data)
    assert (judgement.verdict, judgement.score) == (Verdict.UNREADABLE, None)
    assert judgement.error


@pytest.mark.parametrize("size", [(1, 1), (640, 480), (3000, 2)])
@pytest.mark.parametrize("colour", ["black", "white", "orange", "red", "grey"])
def test_a_flat_picture_is_clear(detector, size, colour):
    assert detector.judge_image(Image.new("RGB", size, colour)).verdict is Verdict.CLEAR


@pytest.mark.parametrize(("x", "y"), [(0.01, 0.93), (0.48, 0.6), (0.95, 0.7)])
def test_the_tiled_look_finds_a_flame_of_a_fifth_of_a_percent(detector, x, y):
    flame = (x, y, x + 0.04, y + 0.05)
    judgement = detector.judge(
        encoded(with_flame(plain_picture(size=(3000, 2000)), flame)), thorough=True
    )
    assert judgement.verdict is Verdict.FIRE
    assert holds(Box(*flame).widened(0.5), judgement.box.centre)


def test_only_a_large_clear_picture_wants_a_second_look(detector):
    large = encoded(plain_picture(size=(2000, 1500)))
    assert detector.judge(large).wants_second_look
    assert not detector.judge(encoded(plain_picture())).wants_second_look
    assert not detector.judge(encoded(fire_picture(size=(2000, 1500)))).wants_second_look
    thorough = detector.judge(large, thorough=True)
    assert (thorough.verdict, thorough.wants_second_look) == (Verdict.CLEAR, False)


@pytest.mark.parametrize("descriptor", [None, "CS/JF"])
def test_higher_sensitivity_alarms_sooner(descriptor):
    low, normal, high = map(Detector(descriptor).threshold, Sensitivity)
    assert 1 > low > normal > high > 0


def test_threads_get_the_same_answers(detector):
    images = [scene(seed) for scene in (fire_picture, plain_picture) for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(detector.judge_image, images)) == [*map(detector.judge_image, images)]


@pytest.mark.parametrize("descriptor", [None, "CS/JF"])
def test_files_judged_together_get_the_judgements_they_would_alone(descriptor, tmp_path):
    flames = [(0.5, 0.6, 0.5 + side, 0.6 + side) for side in (0.02, 0.03, 0.04, 0.06, 0.3)]
    images = [smoke_picture(), *(with_flame(plain_picture(), flame) for flame in flames)]
    images += [plain_picture().resize((1600, 1200))]
    sources = [tmp_path / f"{number}.png" for number in range(len(images))]
    for image, source in zip(images, sources, strict=True):
        image.save(source)
    plain_picture().save(tmp_path / "a.gif", save_all=True, append_images=[fire_picture()])
    sources[2:2] = [b"no picture", tmp_path / "a.gif", tmp_path / "gone.jpg"]
    detector = Detector(descriptor)
    for thorough in (False, True):
        together = detector.judge_many(iter(sources), thorough=thorough)
        assert together == [detector.judge(source, thorough=thorough) for source in sources]
    assert detector.judge_many([]) == []


@pytest.mark.parametrize("descriptor", [None, "CS/JF"])
def test_leaving_out_the_explanation_changes_no_judgement(descriptor):
    full, brief = Detector(descriptor), Detector(descriptor, explain=False)
    flames = [(0.5, 0.6, 0.5 + side, 0.6 + side) for side in (0.02, 0.04, 0.06, 0.1, 0.3)]
    images = [plain_picture(), smoke_picture(), *(with_flame(plain_picture(), f) for f in flames)]
    for image in images:
        explained, bare = full.judge_image(image), brief.judge_image(image)
        assert explained.neighbours
        assert replace(explained, neighbours=()) == replace(bare, neighbours=())


def test_a_foregone_score_is_beyond_every_sensitivity(detector):
    shipped = ShippedCases()
    voters = BalancedVoters(detector.descriptor, shipped, Calibration.of(shipped))

    def outcome(fire, smoke):
        logits = np.array([fire, smoke], np.float32)[:, None, None]
        return voters.foregone(SimpleNamespace(odds=Maps(logits, logits).odds))

    assert outcome(SURELY_NOT - 0.01, -20).score < detector.threshold("high")
    fire, smoke = outcome(SURELY + 0.01, -20), outcome(SURELY_NOT - 0.01, SURELY + 0.01)
    assert min(fire.score, smoke.score) > detector.threshold("low")
    assert (fire.kind, smoke.kind) == (Verdict.FIRE, Verdict.SMOKE)
    assert outcome(0, 0) is outcome(0, SURELY + 5) is None, "that smoke may hide a flame"


def test_judging_stores_nothing(detector, home):
    detector.judge_image(fire_picture())
    assert list(home.iterdir()) == []


def test_a_damaged_network_is_a_loud_error(tmp_path):
    (tmp_path / "fire.onnx").write_bytes(shipped_file("fire.onnx").read_bytes()[:100_000])
    with pytest.raises(EmberwatchError, match="cannot load the model"):
        open_network(tmp_path / "fire.onnx")


@pytest.mark.parametrize("network", NETWORKS)
def test_integer_sums_cannot_overflow_on_processors_without_vnni(network):
    """Those add two products of a byte and a weight in 16 bits, and saturate in silence."""
    graph = onnx.load(shipped_file(network)).graph
    constants = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
    weights = [constants[node.input[3]] for node in graph.node if node.op_type == "QLinearConv"]
    assert 2 * 255 * max(np.abs(each.astype(int)).max() for each in weights) < 2**15


def test_the_shipped_files_are_small_and_hold_only_training_pictures():
    assert sum(shipped_file(name).stat().st_size for name in (*NETWORKS, "cases.db")) < 30e6
    assert {name.rsplit(".", 1)[1] for name in ShippedCases().names} == {"avif"}
