import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emberwatch.cases.views import read_view
from emberwatch.descriptors.descriptor import Descriptor
from emberwatch.descriptors.extractor import DescriptorError
from emberwatch.descriptors.registry import (
    PAPER_DISTANCES,
    PAPER_EXTRACTORS,
    get_distance,
    get_extractor,
)
from emberwatch.descriptors.typical import mean_distance
from tests.descriptors.references import GOLDEN, view_of_photo
from tests.support.registry import own_registry  # noqa: F401

PHOTOS = [
    n for n in GOLDEN if n.startswith(("astronaut", "chelsea_2", "coffee", "rocket", "mosaic"))
]


def matrices_of(descriptor):
    rows = [descriptor.vectors(view_of_photo(name)) for name in PHOTOS]
    return rows[0], {name: np.stack([row[name] for row in rows]) for name in rows[0]}


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("CS/JF", "CS/JF"),
        (" cs / jf ", "CS/JF"),
        ("1.0*CS/JF", "CS/JF"),
        (".70 * CS/JF+3e-1*sc/cb", "0.7*CS/JF + 0.3*SC/CB"),
        ("11*CS/JF + SC/CB", "11*CS/JF + SC/CB"),
        ("0*TB/CB + CS/JF", "CS/JF"),
    ],
)
def test_spellings(typed, meant):
    assert str(Descriptor.parse(typed)) == meant


@given(st.lists(st.floats(1e-6, 1e6), min_size=1, max_size=3))
def test_its_text_reads_back_as_the_same_descriptor(weights):
    descriptor = Descriptor.parse(" + ".join(f"{weight}*CL/EU" for weight in weights))
    assert Descriptor.parse(str(descriptor)) == descriptor
    assert [term.weight for term in descriptor.terms] == weights


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "like CS/JF"),
        ("CS", "like CS/JF"),
        ("CS/JF +", "like CS/JF"),
        ("CS/JF - SC/CB", "like CS/JF"),
        ("-1*CS/JF", "like CS/JF"),
        ("0,7*CS/JF", "like CS/JF"),
        ("1e307*CS/JF", "weight"),
        ("0*CS/JF", "above 0"),
        ("JF/CS", "no extractor 'JF': choose from CL, SC"),
        ("CS/L2", "no distance 'L2': choose from CB, EU"),
    ],
)
def test_a_mistake_is_named(text, said):
    with pytest.raises(DescriptorError, match=said):
        Descriptor.parse(text)


def test_a_lone_pair_is_the_plain_formula():
    descriptor = Descriptor.parse("SC/CB")
    query, matrices = matrices_of(descriptor)
    expected = np.abs(matrices["SC"] - query["SC"]).sum(axis=1)
    assert descriptor.between(query, matrices).tolist() == expected.tolist()


def test_a_sum_counts_each_term_in_units_of_its_typical_distance():
    descriptor = Descriptor.parse("0.7*CS/JF + 0.3*SC/CB")
    query, matrices = matrices_of(descriptor)
    cs, sc = (Descriptor.parse(text).between(query, matrices) for text in ("CS/JF", "SC/CB"))
    expected = 0.7 * cs / 38_400 + 0.3 * sc / 816
    assert descriptor.between(query, matrices) == pytest.approx(expected)
    assert descriptor.prepare(matrices)(query) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("name", PAPER_EXTRACTORS)
def test_the_typical_distances_hold_for_other_photos(name, data):
    extractor, files = get_extractor(name), sorted((data / "fire" / "val").glob("*/*"))[::18]
    vectors = np.stack([extractor.of_view(read_view(file)) for file in files])
    for distance in PAPER_DISTANCES:
        assert (
            0.5 < mean_distance(get_distance(distance), vectors) / extractor.typical[distance] < 2
        )


def test_a_users_own_pair_joins_a_sum_whatever_its_units(own_registry):  # noqa: F811
    own_registry.register_extractor("mean", lambda pixels: pixels.mean(axis=(0, 1)))
    own_registry.register_extractor("large", lambda pixels: 1000 * pixels.mean(axis=(0, 1)))
    own_registry.register_distance("cubes", lambda x, y: (np.abs(x - y) ** 3).sum(axis=1))
    sums = [Descriptor.parse(f"CS/JF + {name}/CUBES") for name in ("MEAN", "LARGE")]
    small, large = (each.between(*matrices_of(each)) for each in sums)
    assert small == pytest.approx(large, rel=1e-4)
    alone = Descriptor.parse("CS/JF + CS/JF")
    assert (small > alone.between(*matrices_of(alone)) / 2)[1:].all()


@pytest.mark.parametrize("name", ["CS", "cs", "", "A/B", "2D"])
def test_a_built_in_or_unwritable_name_is_refused(own_registry, name):  # noqa: F811
    with pytest.raises(DescriptorError):
        own_registry.register_extractor(name, np.ravel)


@pytest.mark.parametrize("result", [[np.nan], [], [[1, 2], [3, 4]]])
def test_a_users_function_cannot_bring_in_a_nan_or_a_wrong_shape(own_registry, result):  # noqa: F811
    with pytest.raises(DescriptorError, match="extractor ODD must give"):
        own_registry.register_extractor("odd", lambda _: result).of_view(view_of_photo(PHOTOS[0]))
    with pytest.raises(DescriptorError, match="distance ODD must give"):
        own_registry.register_distance("odd", lambda x, y: result).between([1], [2])
