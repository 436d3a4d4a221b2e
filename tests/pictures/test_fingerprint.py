from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from emberwatch.pictures.fingerprint import fingerprint, fingerprints_match
from emberwatch.pictures.loading import load_picture
from tests.pictures.samples import encoded, photo


@given(seed=st.integers(0, 9999), width=st.integers(100, 640), quality=st.integers(40, 95))
def test_a_resized_and_recompressed_copy_matches(seed, width, quality):
    original = photo((320, 240), seed)
    copy = encoded(original.resize((width, width * 3 // 4)), "JPEG", quality=quality)
    assert 0 < fingerprint(original) < 2**63
    assert fingerprints_match(fingerprint(original), fingerprint(load_picture(copy).image))


def test_different_pictures_do_not_match():
    prints = [fingerprint(photo(seed=seed)) for seed in range(100)]
    assert not any(fingerprints_match(a, b) for a, b in combinations(prints, 2))


def test_featureless_pictures_match_nothing():
    black = fingerprint(Image.new("RGB", (64, 64)))
    assert not fingerprints_match(black, black)
