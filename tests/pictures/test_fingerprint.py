import random
from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from emberwatch.pictures.fingerprint import fingerprint, fingerprints_match
from emberwatch.pictures.loading import load_picture
from tests.pictures.samples import encoded, photo


@given(seed=st.integers(0, 9999), width=st.integers(100, 640), quality=st.integers(40, 95))
def test_a_resized_and_recompressed_copy_matches(seed, width, quality):
    original = photo((320, 240), seed)
    copy = encoded(original.resize((width, width * 3 // 4)), "JPEG", quality=quality)
    assert fingerprints_match(fingerprint(original), fingerprint(load_picture(copy).image))


def test_different_pictures_do_not_match():
    prints = [fingerprint(photo(seed=seed)) for seed in range(100)]
    assert not any(fingerprints_match(a, b) for a, b in combinations(prints, 2))


def test_featureless_pictures_match_nothing():
    black = fingerprint(Image.new("RGB", (64, 64)))
    assert not fingerprints_match(black, black)


def fire_in_the_dark(seed):
    """Near the middle, where a photographer puts it."""
    night, chance = Image.new("RGB", (320, 240), (4, 4, 6)), random.Random(seed)
    for _ in range(12):
        x, y = chance.gauss(155, 14), chance.gauss(110, 14)
        ImageDraw.Draw(night).ellipse((x, y, x + 10, y + 22), (255, chance.randint(60, 230), 20))
    return night


def test_fires_in_the_dark_match_only_their_own_copies():
    nights = [fire_in_the_dark(seed) for seed in range(40)]
    assert not any(fingerprints_match(a, b) for a, b in combinations(map(fingerprint, nights), 2))
    copy = load_picture(encoded(nights[0].resize((240, 180)), "JPEG", quality=70)).image
    assert fingerprints_match(fingerprint(nights[0]), fingerprint(copy))
