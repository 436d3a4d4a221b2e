import numpy as np
import pytest
from PIL import Image, ImageCms

from emberwatch.pictures.gamuts import DISPLAY_P3, gamut_profile
from emberwatch.pictures.loading import load_picture
from tests.pictures.samples import WITH_EXIF, difference, encoded, photo, png_chunk

# One orange in both spaces, by the conversion in CSS Color 4.
ORANGE_IN_P3, ORANGE_IN_SRGB = (234, 112, 60), (252, 103, 39)


def colour_of(data):
    return load_picture(data, at_least=16).image.getpixel((8, 8))


def flat(colour, mode="RGB"):
    return Image.new(mode, (64, 64), colour)


@pytest.mark.parametrize("kind", WITH_EXIF)
def test_display_p3_becomes_srgb(kind):
    data = encoded(flat(ORANGE_IN_P3), kind, icc_profile=gamut_profile(DISPLAY_P3))
    assert colour_of(data) == pytest.approx(ORANGE_IN_SRGB, abs=5)


def test_display_p3_named_only_by_its_number_becomes_srgb():
    heic = encoded(flat(ORANGE_IN_P3), "HEIF", color_primaries=12, transfer_characteristics=13)
    avif = encoded(flat(ORANGE_IN_P3), "AVIF").replace(b"colrnclx\0\1", b"colrnclx\0\x0c")
    png = encoded(flat(ORANGE_IN_P3), "PNG")
    png = png[:33] + png_chunk(b"cICP", bytes([12, 13, 0, 1])) + png[33:]
    for data in (heic, avif, png):
        assert colour_of(data) == pytest.approx(ORANGE_IN_SRGB, abs=5)


@pytest.mark.parametrize(
    "profile",
    [
        b"not a profile",
        gamut_profile(DISPLAY_P3)[:200],
        ImageCms.ImageCmsProfile(ImageCms.createProfile("LAB")).tobytes(),
        ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(),
    ],
    ids=["junk", "cut off", "another space", "sRGB"],
)
def test_a_broken_or_idle_profile_changes_nothing(profile):
    assert colour_of(encoded(flat((200, 90, 30)), "PNG", icc_profile=profile)) == (200, 90, 30)


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_cmyk_keeps_its_colours(kind):
    assert difference(load_picture(encoded(photo().convert("CMYK"), kind)).image, photo()) < 3


@pytest.mark.parametrize(
    ("kind", "dtype", "white"),
    [
        ("PNG", "<u2", 65535),
        ("TIFF", "<u2", 65535),
        ("TIFF", ">u2", 65535),
        ("PNG", "<u2", 4095),
        ("PNG", "<u2", 255),
        ("TIFF", "<i4", 65535),
        ("TIFF", "<f4", 1),
        ("TIFF", "<f4", 255),
    ],
)
def test_deep_grey_is_rescaled_and_not_clipped(kind, dtype, white):
    grey = photo().convert("L")
    deep = Image.fromarray((np.asarray(grey) / 255 * white).astype(dtype))
    assert difference(load_picture(encoded(deep, kind)).image, grey.convert("RGB")) < 1


def test_missing_values_in_a_float_picture_leave_the_rest_alone():
    values = np.full((32, 32), 0.5, "f4")
    values[0, :2] = np.nan, np.inf
    assert colour_of(encoded(Image.fromarray(values), "TIFF")) == (128, 128, 128)


def test_16_bit_colour_keeps_its_colours():
    import cv2

    deep = np.asarray(photo()).astype("u2")[..., ::-1] * 257
    for suffix in (".png", ".tiff"):
        assert difference(load_picture(cv2.imencode(suffix, deep)[1].tobytes()).image, photo()) == 0


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "AVIF", "HEIF", "TIFF"])
def test_colour_hidden_by_transparency_stays_hidden(kind):
    hidden, half = flat((255, 80, 0, 0), "RGBA"), flat((0, 0, 0, 128), "RGBA")
    assert colour_of(encoded(hidden, kind, exact=True)) == pytest.approx((255, 255, 255), abs=2)
    assert colour_of(encoded(half, kind)) == pytest.approx((127, 127, 127), abs=3)


@pytest.mark.parametrize(
    ("image", "kind", "options"),
    [
        (flat((255, 80, 0)), "PNG", {"transparency": (255, 80, 0)}),
        (flat((255, 80, 0)).quantize(), "PNG", {"transparency": 0}),
        (flat((255, 80, 0)).quantize(), "GIF", {"transparency": 0}),
        (flat((90, 0), "LA"), "PNG", {}),
    ],
)
def test_keyed_and_grey_transparency_is_white_too(image, kind, options):
    assert colour_of(encoded(image, kind, **options)) == (255, 255, 255)


@pytest.mark.parametrize("mode", ["1", "L", "P", "LAB", "YCbCr"])
def test_other_layouts_come_out_as_rgb(mode):
    image = flat((255, 255, 255)).convert(mode)
    data = encoded(image, "TIFF", compression="tiff_lzw")
    assert colour_of(data) == pytest.approx((255, 255, 255), abs=2)
