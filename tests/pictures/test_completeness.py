from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from PIL.ExifTags import Base

from emberwatch.pictures.loading import load_frames
from emberwatch.pictures.picture import UnreadablePicture
from tests.pictures.samples import ANIMATED, FORMATS, animation, encoded, photo

WAYS = {kind: (kind, {}) for kind in FORMATS} | {
    "optimised JPEG": ("JPEG", {"optimize": True}),
    "progressive JPEG": ("JPEG", {"progressive": True}),
    "JPEG with restarts": ("JPEG", {"restart_marker_rows": 1}),
    "lossless WebP": ("WEBP", {"lossless": True, "method": 0}),
    "hasty WebP": ("WEBP", {"method": 0}),
    "compressed TIFF": ("TIFF", {"compression": "tiff_adobe_deflate"}),
}
SCENE = photo((320, 240), grain=0.2)


def saved(image, way, **more):
    kind, options = WAYS[way]
    return encoded(image, kind, **options, **more)


@cache
def whole(way):
    return saved(SCENE, way)


def assert_unfinished(data):
    with pytest.raises(UnreadablePicture) as raised:
        load_frames(data, at_least=32)
    assert raised.value.unfinished


@pytest.mark.parametrize("way", WAYS)
@given(share=st.floats(0, 0.98))
def test_a_file_cut_off_anywhere_is_unfinished(way, share):
    assert_unfinished(whole(way)[: int(share * len(whole(way)))])


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("share", [0.13, 0.5, 0.77, 0.91])
def test_a_file_whose_rest_is_still_zeros_is_unfinished(way, share):
    data = whole(way)
    assert_unfinished(data[: int(share * len(data))].ljust(len(data), b"\0"))


@pytest.mark.parametrize(
    "way", ["JPEG", "optimised JPEG", "progressive JPEG", "PNG", "AVIF", "HEIF"]
)
def test_a_file_with_a_hole_is_unfinished(way):
    data = bytearray(whole(way))
    data[-9000:-4000] = bytes(5000)
    assert_unfinished(bytes(data))


def test_a_jpeg_cut_off_and_given_an_end_marker_is_unfinished():
    assert_unfinished(whole("JPEG")[:20_000] + b"\xff\xd9")


@pytest.mark.parametrize("kind", ANIMATED)
def test_an_animation_cut_off_after_its_first_frames_is_unfinished(kind):
    data = animation([photo((64, 48), seed, grain=0.2) for seed in range(4)], kind)
    assert_unfinished(data[: int(0.85 * len(data))])


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "trailer", [bytes(9000), b"\0\0\0\x10ftypmp42" + bytes(5000) + b"video"], ids=["zeros", "video"]
)
def test_what_follows_a_whole_picture_does_no_harm(way, trailer):
    assert load_frames(whole(way) + trailer)[0].full_size == SCENE.size


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("colour", [(0, 0, 0), (128, 128, 128)])
def test_wide_flat_borders_are_not_taken_for_missing_data(way, colour):
    framed = Image.new("RGB", (1000, 800), colour)
    framed.paste(photo((90, 70), grain=0.2), (333, 301))
    assert load_frames(saved(framed, way), at_least=32)[0].full_size == framed.size


@pytest.mark.parametrize("way", ["JPEG", "WEBP", "AVIF", "HEIF"])
def test_exif_padded_with_zeros_is_not_taken_for_missing_data(way):
    exif = Image.Exif()
    exif[Base.Make] = "Camera"
    assert load_frames(saved(SCENE, way, exif=exif.tobytes() + bytes(8000)))
