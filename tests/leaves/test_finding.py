import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps

from emberwatch.leaves.finding import find_leaf
from emberwatch.leaves.methods import Method
from emberwatch.leaves.pose import PosedLeaf
from emberwatch.leaves.reading import RECIPES, read_leaf
from tests.leaves.drawn import SPECIES, mask_of, photo_of

WOOD, SLATE = (140, 95, 55), (35, 35, 40)


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


def found_overlap(photo, mask):
    return overlap(find_leaf(np.asarray(photo)) > 127, np.asarray(mask) > 127)


def upright(photo):
    pixels = np.asarray(photo)
    return PosedLeaf.cut_from(pixels, find_leaf(pixels)).upright(224)


@given(
    st.sampled_from(sorted(SPECIES)),
    st.floats(0, 360),
    st.integers(120, 380),
    st.sampled_from([None, WOOD, SLATE]),
    st.floats(0, 0.5),
    st.floats(0, 0.45),
)
def test_a_leaf_is_cut_from_its_paper_and_shadow(species, turn, length, table, shadow, fall_off):
    mask = mask_of(species, turn=turn, length=length)
    assert found_overlap(photo_of(mask, table=table, shadow=shadow, fall_off=fall_off), mask) > 0.92


@pytest.mark.parametrize("species", ["maple", "lime", "clover"])
@pytest.mark.parametrize(
    ("paper", "colour"),
    [
        ((0, 0, 0), (255, 255, 255)),
        ((255, 255, 255), (0, 0, 0)),
        (SLATE, (170, 200, 140)),
        ((245, 90, 150), (70, 90, 70)),
        ((235, 235, 235), (225, 200, 70)),
    ],
)
def test_any_plain_ground_will_do(species, paper, colour):
    mask = mask_of(species, length=440)
    photo = photo_of(mask, paper, colour)
    assert found_overlap(photo, mask) > 0.97
    assert upright(photo)[112, 112].min() < 200


@pytest.mark.parametrize("species", sorted(SPECIES))
@pytest.mark.parametrize("cut", [0, 8])
def test_a_leaf_may_touch_or_cross_the_frame(species, cut):
    mask = mask_of(species, length=420)
    mask = ImageOps.crop(mask.crop(mask.getbbox()), (0, cut, 0, cut))
    assert found_overlap(photo_of(mask), mask) > 0.95


def test_a_coin_beside_the_leaf_is_left_out():
    mask = mask_of("oak", length=240)
    photo = photo_of(mask)
    ImageDraw.Draw(photo).ellipse((420, 190, 520, 290), fill=(90, 85, 80))
    assert found_overlap(photo, mask) > 0.95


@pytest.mark.parametrize("table", [None, SLATE])
def test_bare_paper_holds_no_leaf(table):
    bare = photo_of(Image.new("L", (640, 480)), table=table, fall_off=0.3)
    assert find_leaf(np.asarray(bare)) is None


@pytest.mark.parametrize("species", ["willow", "elm", "oak", "lime"])
@pytest.mark.parametrize(
    ("turn", "length", "stalk"), [(37, 200, 0), (180, 330, 0), (275, 240, 1.7)]
)
def test_turn_size_and_stalk_do_not_change_the_upright_leaf(species, turn, length, stalk):
    standard = upright(photo_of(mask_of(species)))[..., 0] < 150
    other = upright(photo_of(mask_of(species, 0, turn, length, stalk=stalk)))[..., 0] < 150
    assert max(overlap(standard, other), overlap(standard, other[::-1])) > 0.85


def test_the_colour_of_the_light_is_taken_out():
    photo = photo_of(mask_of("lime"))
    at_dusk = Image.fromarray((np.asarray(photo) * (0.65, 0.58, 0.52)).astype(np.uint8))
    np.testing.assert_allclose(upright(at_dusk)[112, 112], upright(photo)[112, 112], atol=3)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(
    st.sampled_from([1, 2, 3, 9, 40, 300, 2000]),
    st.sampled_from([1, 2, 3, 9, 40, 300]),
    st.integers(0, 1000),
    st.sampled_from(Method),
)
def test_any_picture_can_be_read(width, height, seed, method):
    random = np.random.default_rng(seed)
    image = Image.new("RGB", (width, height), tuple(random.integers(0, 256, 3)))
    for _ in range(seed % 4):
        points = [tuple(point) for point in random.random((3, 2)) * image.size]
        ImageDraw.Draw(image).polygon(points, fill=tuple(random.integers(0, 256, 3)))
    vector = read_leaf(image, method, cut_out=True).vector
    assert len(vector) == sum(RECIPES[method].lengths) and not np.isinf(vector).any()
