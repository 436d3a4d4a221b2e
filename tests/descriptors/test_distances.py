from math import log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from emberwatch.descriptors.extractor import DescriptorError
from emberwatch.descriptors.registry import PAPER_DISTANCES, get_distance

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
each_distance = pytest.mark.parametrize("name", PAPER_DISTANCES)
SHAPES = st.tuples(st.integers(1, 12), st.integers(1, 40))
MATRICES = st.one_of(
    arrays(np.uint8, SHAPES),
    arrays(np.int8, SHAPES),
    arrays(np.int16, SHAPES, elements=st.integers(-255, 255)),
    arrays(np.float16, SHAPES, elements=st.floats(-4, 4, width=16)),
)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("CB", 3 + 4 + 0),
        ("EU", 5),
        ("CH", 4),
        ("CA", 3 / 5 + 4 / 8),
        ("KU", 1 * log(1 / 4) + 6 * log(6 / 2)),
        ("JF", -3 * log(1 / 4) + 4 * log(6 / 2)),
    ],
)
def test_the_papers_formulas(name, expected):
    x, y = np.array([1, 6, 9], np.uint8), np.array([[4, 2, 9]], np.uint8)
    assert get_distance(name).between(x, y) == pytest.approx([expected], rel=1e-12)
    assert get_distance(name).prepare(y)(x) == pytest.approx([expected], rel=1e-4)


@pytest.mark.parametrize(
    ("name", "x", "y", "expected"),
    [
        ("CA", 0, 0, 0),
        ("CA", -2, 3, 1),
        ("JF", 0, 0, 0),
        ("JF", 2, 0, 1.999 * log(2000)),
        ("JF", -2, -6, 4 * log(3)),
        ("JF", 2, -3, 1.999 * log(2000) + 2.999 * log(3000)),
        ("JF", 1e-5, 1e-7, 9.9e-6 * log(100)),
        ("KU", 2, 0, 2 * log(2000)),
        ("KU", -6, -2, 6 * log(3)),
    ],
)
def test_the_rule_for_zeros_and_negative_values(name, x, y, expected):
    assert get_distance(name).between([x], [y]) == pytest.approx([expected])


@each_distance
@given(MATRICES)
def test_prepared_agrees_with_the_formula_and_is_zero_for_the_same_vector(name, matrix):
    distance, before = get_distance(name), matrix.copy()
    exact, quick = distance.between(matrix[0], matrix), distance.prepare(matrix)(matrix[0])
    assert np.isfinite(exact).all()
    assert exact[0] == quick[0] == 0
    assert (exact >= 0).all() or not distance.never_negative
    np.testing.assert_allclose(quick, exact, rtol=1e-3, atol=1e-6)
    assert np.array_equal(matrix, before)


@each_distance
def test_a_negative_query_of_a_positive_matrix(name):
    distance, matrix, query = (
        get_distance(name),
        np.array([[1, 0, 3], [0, 5, 2]]),
        np.array([-4, 2, 0]),
    )
    assert distance.prepare(matrix)(query) == pytest.approx(distance.between(query, matrix), 1e-5)


@each_distance
@pytest.mark.parametrize("count", [0, 7, 900])
def test_chosen_rows_have_the_distances_that_they_have_among_all(name, count):
    random, distance = np.random.default_rng(0), get_distance(name)
    matrix = random.integers(-50, 50, (1000, 150), np.int16)
    rows = np.roll(np.arange(1000), 3)[:count]
    whole = distance.between(matrix[0], matrix)
    assert np.array_equal(distance.between(matrix[0], matrix, rows), whole[rows])
    np.testing.assert_allclose(distance.prepare(matrix)(matrix[0], rows), whole[rows], rtol=1e-4)


@each_distance
def test_no_cases_give_no_distances(name):
    assert get_distance(name).prepare(np.empty((0, 3), np.uint8))(np.ones(3)).shape == (0,)


@each_distance
@pytest.mark.parametrize("length", [1, 4, 6])
def test_vectors_of_different_lengths_are_refused(name, length):
    with pytest.raises(DescriptorError, match=f"{length} values with 3"):
        get_distance(name).between(np.ones(length), np.ones((2, 3)))
    with pytest.raises(DescriptorError, match=f"{length} values with 3"):
        get_distance(name).prepare(np.ones((2, 3)))(np.ones(length))
