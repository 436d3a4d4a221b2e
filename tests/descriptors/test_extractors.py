"""The quick arithmetic against the definitions, written out plainly, beyond the golden pictures."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import fftconvolve

from emberwatch.descriptors.color_layout import ycbcr
from emberwatch.descriptors.color_structure import color_structure, hmmd_bins, windows_holding
from emberwatch.descriptors.extractor import DescriptorError
from emberwatch.descriptors.gabor import GaborBank
from emberwatch.descriptors.registry import PAPER_EXTRACTORS, get_extractor
from emberwatch.descriptors.scalable_color import hsv_bins
from tests.descriptors.references import pixels_of, view_of_photo

LENGTHS = {"CS": 256, "SC": 256, "CL": 12, "EH": 150, "CT": 2, "TB": 5}


def every_colour():
    """Planes of one red each: the pixels, and their red, green and blue as plain integers."""
    green, blue = np.indices((256, 256))
    for level in range(256):
        red = np.full_like(green, level)
        yield np.dstack([red, green, blue]).astype(np.uint8), red, green, blue


def test_hmmd_and_hsv_bins_of_every_colour():
    spaces = np.array(
        [(0, 1, 32, 224), (6, 4, 8, 192), (20, 16, 4, 128), (60, 16, 4, 64), (110, 16, 4, 0)]
    )
    for pixels, r, g, b in every_colour():
        most, least = np.maximum.reduce([r, g, b]), np.minimum.reduce([r, g, b])
        d, safe = most - least, np.maximum(most - least, 1)
        n = np.select([r == most, g == most], [g - b, 2 * d + b - r], 4 * d + r - g) % (6 * safe)
        low, hues, sums, first = spaces.T[:, spaces[:, 0].searchsorted(d, "right") - 1]
        by_hue = (120 * n + d) // (2 * safe) % 360 * hues // 360
        by_sum = (2 * ((most + least + 1) // 2) - low) * sums // (2 * (255 - low))
        assert (hmmd_bins(pixels) == first + by_hue * sums + np.minimum(by_sum, sums - 1)).all()
        hue = np.select([d == 0, n == 0], [0, 255], 255 * n // (6 * safe))
        saturation = 255 * d // np.maximum(most, 1)
        assert (hsv_bins(pixels) == 64 * (most // 64) + 16 * (saturation // 64) + hue // 16).all()


def test_ycbcr_of_every_colour():
    for pixels, r, g, b in every_colour():
        t = (0.299 * r + 0.587 * g + 0.114 * b) / 256
        cb, cr = 224 * 0.564 * (b / 256 - t) + 128.5, 224 * 0.713 * (r / 256 - t) + 128.5
        assert np.array_equal(ycbcr(pixels), np.floor([219 * t + 16.5, cb, cr]))


@given(st.integers(8, 140), st.integers(8, 140), st.integers(1, 256))
@example(8, 64, 256)
@example(65, 9, 256)
@example(121, 122, 256)
def test_window_counts_match_looking_into_every_window(height, width, colours):
    bins = np.random.default_rng(colours).integers(0, colours, (height, width), np.uint8)
    windows = sliding_window_view(bins, (8, 8)).reshape(-1, 64)
    holds = np.zeros((len(windows), 256), bool)
    np.put_along_axis(holds, windows, True, axis=1)
    assert windows_holding(bins).tolist() == holds.sum(axis=0).tolist()


@pytest.mark.parametrize(("height", "width", "step"), [(361, 363, 1), (363, 365, 2), (727, 731, 4)])
def test_color_structure_subsamples_without_a_ragged_edge(height, width, step):
    pixels = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    kept = pixels[::step, ::step][: height // step, : width // step]
    assert np.array_equal(color_structure(pixels), color_structure(kept))


@pytest.mark.parametrize("scale", [0, 3])
def test_gabor_tiles_join_into_the_whole_convolution(scale):
    plane = np.random.default_rng(0).integers(0, 256, (445, 470), np.uint8)
    i, j = np.mgrid[-40:41, -40:41]
    m = 2 ** (3 - scale)
    bell = m / (2 * np.pi * (1.5 * m) ** 2) * np.exp(-(i**2 + j**2) / (2 * (1.5 * m) ** 2))
    for orientation, found in enumerate(GaborBank(plane).magnitudes(scale)):
        angle = orientation * np.pi / 6
        kernel = bell * np.exp(2j * np.pi * 0.4 / m * (i * np.cos(angle) + j * np.sin(angle)))
        padded = np.pad(plane, 40, "symmetric").astype(float)
        expected = np.abs(fftconvolve(padded, kernel - kernel.real.mean(), "valid"))
        np.testing.assert_allclose(found, expected, atol=1e-8)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", PAPER_EXTRACTORS)
@pytest.mark.parametrize(
    "shape", [(1, 1), (1, 900), (900, 1), (7, 9), (40, 40), (41, 409), (700, 40), (2, 70_000)]
)
def test_any_shape_gives_a_whole_vector(name, shape):
    pixels = np.random.default_rng(1).integers(0, 256, (*shape, 3), np.uint8)
    vector = get_extractor(name).extract(pixels)
    assert vector.shape == (LENGTHS[name],)
    assert np.isfinite(vector).all()


@pytest.mark.parametrize("name", PAPER_EXTRACTORS)
def test_the_layout_in_memory_does_not_matter(name):
    turned, extract = np.rot90(pixels_of("chelsea_225x150.png")), get_extractor(name).extract
    assert np.array_equal(extract(turned), extract(turned.copy()))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", PAPER_EXTRACTORS)
def test_all_views_give_vectors_of_one_kind(name):
    speck = np.zeros((224, 224, 3), np.uint8)
    speck[100:102, 100:102] = 255
    views = [view_of_photo("rocket_320x213.png"), speck, speck * 0, speck * 0 + 255]
    vectors = [get_extractor(name).of_view(view) for view in views]
    assert len({(vector.shape, vector.dtype) for vector in vectors}) == 1
    assert np.isfinite(vectors).all()


def test_the_stored_temperature_rises_from_red_to_blue():
    lights = [(255, 120, 20), (255, 180, 110), (255, 225, 190), (255, 255, 255), (190, 210, 255)]
    stored = [get_extractor("CT").of_view(np.full((224, 224, 3), c, np.uint8))[0] for c in lights]
    assert stored == sorted(set(stored))


def test_texture_browsing_refuses_what_would_fill_the_memory():
    with pytest.raises(DescriptorError, match="26 megapixels"):
        get_extractor("TB").extract(np.broadcast_to(np.uint8(0), (6000, 8000, 3)))
