import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emberwatch.descriptors import phog as phog_module
from emberwatch.descriptors.haar import haar
from emberwatch.descriptors.phog import phog


def noise(height, width, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)


def phog_pixel_by_pixel(pixels):
    height, width = pixels.shape[:2]
    sobel = np.array([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]])
    levels = [np.zeros((cells, cells, 15)) for cells in (1, 2, 4)]
    for y, x in np.ndindex(height - 2, width - 2):
        patches = pixels[y : y + 3, x : x + 3].transpose(2, 0, 1)
        gradient = max((complex((p * sobel).sum(), (p * sobel.T).sum()) for p in patches), key=abs)
        lower, share = divmod(np.angle(gradient) / (2 * np.pi) * 15, 1)
        for level in levels:
            cell = level[(y + 1) * len(level) // height, (x + 1) * len(level) // width]
            cell[int(lower) % 15] += abs(gradient) * (1 - share)
            cell[int(lower + 1) % 15] += abs(gradient) * share
    votes = np.concatenate([level.ravel() for level in levels])
    return np.sqrt(votes / votes.sum())


@pytest.mark.parametrize("band_pixels", [1, 100, 10_000])
def test_phog_equals_its_definition_however_the_rows_are_banded(band_pixels, monkeypatch):
    monkeypatch.setattr(phog_module, "_BAND_PIXELS", band_pixels)
    pixels = noise(23, 30)
    np.testing.assert_allclose(phog(pixels), phog_pixel_by_pixel(pixels), atol=1e-4)


def test_haar_follows_the_papers_formulas():
    grey = noise(25, 6)[..., 0]
    pixels = np.dstack([np.kron(grey, np.ones((4, 5), np.uint8))] * 3)
    s1, s2, s3, s4, s5, s6 = (grey - np.median(grey)).T
    first = (s1 + s2) + (s3 + s4) - (s5 + s6)
    second = np.column_stack([s2 - s1 - s3, s5 - s4 - s6]).ravel()
    expected = np.concatenate([part / np.linalg.norm(part) for part in (first, second)])
    np.testing.assert_allclose(haar(pixels), expected, atol=1e-5)


@given(st.integers(1, 70), st.integers(1, 70), st.integers(0, 255))
def test_any_size_gives_finite_values_and_a_plain_picture_zeros(height, width, grey):
    for extract, length in ((phog, 315), (haar, 75)):
        vector = extract(noise(height, width))
        assert vector.shape == (length,) and np.isfinite(vector).all()
        assert not extract(np.full((height, width, 3), grey, np.uint8)).any()
