import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emberwatch import EmberwatchError
from emberwatch.cases import search
from emberwatch.cases.search import Index, majority
from emberwatch.cases.shipped import ShippedCases
from emberwatch.descriptors.descriptor import Descriptor
from emberwatch.descriptors.registry import PAPER_DISTANCES, PAPER_EXTRACTORS, register_distance

PAIRS = [f"{e}/{d}" for e in PAPER_EXTRACTORS for d in PAPER_DISTANCES]


@pytest.fixture(scope="module")
def matrices():
    """Real vectors, the first fifty of them twice so that there are ties."""
    base = ShippedCases()
    rows = np.r_[0 : len(base) : 20, 0:1000:20]
    return {name: base.matrix(name)[rows] for name in PAPER_EXTRACTORS}


def row_of(matrices, row):
    return {name: matrix[row] for name, matrix in matrices.items()}


def brute_force(descriptor, query, matrices, rows):
    distances = descriptor.between(query, matrices)
    return sorted(((row, distances[row]) for row in rows), key=lambda pair: pair[::-1])


@pytest.mark.parametrize("pair", PAIRS)
def test_each_of_the_36_equals_brute_force(matrices, pair):
    descriptor = Descriptor.parse(pair)
    index = Index(descriptor, matrices)
    for row in (0, 7, 300):
        query = row_of(matrices, row)
        expected = brute_force(descriptor, query, matrices, range(len(index)))
        assert list(index.nearest(query, 15).pairs()) == expected[:15]


@given(
    terms=st.lists(
        st.tuples(st.sampled_from([0.05, 0.3, 1, 7]), st.sampled_from(PAIRS)),
        min_size=2,
        max_size=4,
    ),
    row=st.integers(0, 500),
    k=st.integers(1, 120),
    step=st.sampled_from([1, 3, 40]),
    large=st.sampled_from([0, 20_000]),
)
def test_any_weighted_sum_equals_brute_force(matrices, terms, row, k, step, large):
    descriptor = Descriptor.parse("+".join(f"{weight}*{pair}" for weight, pair in terms))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "_LARGE", large)
        index, query = Index(descriptor, matrices), row_of(matrices, row)
    rows = None if step == 1 else np.arange(0, len(index), step)
    expected = brute_force(descriptor, query, matrices, range(0, len(index), step))
    assert list(index.nearest(query, k, rows).pairs()) == expected[:k]

    radius = expected[:k][-1][1]
    inside = [pair for pair in expected if pair[1] <= radius]
    assert list(index.within(query, radius, rows).pairs()) == inside


def test_frames_of_one_scene_are_ranked_exactly(matrices):
    """Their distances are far below the rounding error of a single-precision product."""
    noise = np.random.default_rng(1).normal(0, 1e-4, (500, 256))
    frames = {"CS": (matrices["CS"][0] + 1 + noise).astype(np.float32)}
    for pair in ("CS/EU", "CS/JF", "CS/KU"):
        descriptor, query = Descriptor.parse(pair), row_of(frames, 3)
        expected = brute_force(descriptor, query, frames, range(500))
        assert list(Index(descriptor, frames).nearest(query, 5).pairs()) == expected[:5]


def test_a_users_distance_may_be_negative(matrices):
    register_distance("OPPOSITE", lambda x, y: -np.abs(x - y).sum(axis=1))
    descriptor, query = Descriptor.parse("CS/CB + 0.9*CL/OPPOSITE"), row_of(matrices, 5)
    expected = brute_force(descriptor, query, matrices, range(len(matrices["CS"])))
    assert list(Index(descriptor, matrices).nearest(query, 5).pairs()) == expected[:5]


def test_nothing_to_search_finds_nothing(matrices):
    descriptor, query = Descriptor.parse("CS/JF + SC/CB"), row_of(matrices, 0)
    empty = Index(descriptor, {"CS": np.empty((0, 0)), "SC": np.empty((0, 0))})
    assert not list(empty.nearest(query, 3).pairs())
    assert not list(Index(descriptor, matrices).nearest(query, 3, np.arange(0)).pairs())


def test_k_must_be_positive(matrices):
    with pytest.raises(EmberwatchError, match="1 or more"):
        Index(Descriptor.parse("CS/JF"), matrices).nearest(row_of(matrices, 0), 0)


def test_a_tied_vote_goes_to_the_nearer_label():
    assert majority(["smoke", "fire", "fire", "clear"]) == "fire"
    assert majority(["smoke", "fire", "fire", "smoke"]) == "smoke"
