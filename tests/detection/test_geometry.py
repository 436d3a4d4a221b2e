import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emberwatch.detection.alignment import difference, sketch_of
from emberwatch.detection.boxes import box_around_peak
from emberwatch.detection.tiles import tiles_of
from tests.support.scenes import plain_picture

sides = st.integers(600, 20_000)
shifts = st.integers(0, 30)


@given(sides, sides, st.floats(0, 1), st.floats(0, 1))
def test_every_point_lies_in_one_of_a_bounded_number_of_tiles(width, height, x, y):
    tiles = tiles_of((width, height))
    assert len(tiles) <= 40
    assert any(t.x0 <= x <= t.x1 + 1e-9 and t.y0 <= y <= t.y1 + 1e-9 for t in tiles)


@given(st.integers(0, 2**32), st.sampled_from([(14, 14), (18, 22), (22, 18)]))
def test_the_box_meets_the_strongest_cell(seed, shape):
    logits = np.random.default_rng(seed).normal(0, 6, shape).astype(np.float32)
    (rows, columns), (row, column) = shape, np.unravel_index(logits.argmax(), shape)
    box = box_around_peak(logits)
    assert 0 <= box.x0 < (column + 1) / columns and column / columns < box.x1 <= 1
    assert 0 <= box.y0 < (row + 1) / rows and row / rows < box.y1 <= 1


@pytest.mark.parametrize(("rows", "columns"), [(14, 14), (18, 22), (22, 18)])
def test_the_box_is_not_centred_on_the_gap_between_flames(rows, columns):
    logits = np.full((rows, columns), -8, np.float32)
    logits[4:10, 4], logits[4:10, 9], logits[9, 4:10] = 4, 4, 4
    logits[6, 4] = 7
    assert box_around_peak(logits).centre == pytest.approx((4.5 / columns, 6.5 / rows), abs=0.01)


def test_the_box_leaves_out_a_separate_patch():
    logits = np.full((14, 14), -8, np.float32)
    logits[1:3, 1:3], logits[10:13, 10:13] = 6, 5
    assert box_around_peak(logits).x1 < 0.3


@given(shifts, shifts, shifts, shifts)
def test_trimming_a_picture_changes_nothing_in_it(left, top, right, bottom):
    scene = plain_picture(1)
    trimmed = scene.crop((left, top, 640 - right, 480 - bottom))
    assert not difference(sketch_of(trimmed), sketch_of(scene)).changed.any()
