"""Damaged files under a memory and time cap. EMBERWATCH_MUTATIONS=50000 makes it a long drill."""

import os
import random
from collections import Counter

import pytest
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from emberwatch.pictures.gamuts import DISPLAY_P3, gamut_profile
from emberwatch.pictures.isolated import IsolatedDecoder
from emberwatch.pictures.picture import UnreadablePicture
from emberwatch.pictures.worker import Caps
from tests.pictures.samples import ANIMATED, FORMATS, WITH_EXIF, animation, encoded, photo

MUTATIONS = int(os.environ.get("EMBERWATCH_MUTATIONS", "2000"))
EXTREMES = [b"\0\0\0\0", b"\xff\xff\xff\xff", b"\x7f\xff\xff\xff", b"\xff\x7f", b"\0\1", b"\x20"]


def originals():
    image = photo((64, 48), grain=0.1)
    exif = Image.Exif()
    exif[Base.Orientation] = 6
    exif[IFD.Exif] = {Base.DateTimeOriginal: "2026:08:14 12:30:05"}
    exif[IFD.GPSInfo] = {GPS.GPSLatitude: (1, 2, 3), GPS.GPSLatitudeRef: "N"}
    metadata = {"exif": exif.tobytes(), "icc_profile": gamut_profile(DISPLAY_P3)}
    return [
        *(encoded(image, kind) for kind in FORMATS),
        *(encoded(image, kind, **metadata) for kind in WITH_EXIF),
        *(animation([photo((32, 24), seed) for seed in range(3)], kind) for kind in ANIMATED),
        *(encoded(image, "TIFF", compression=way) for way in ("tiff_lzw", "jpeg", "packbits")),
        encoded(image, "JPEG", progressive=True),
        encoded(image.convert("CMYK"), "JPEG"),
        encoded(image.convert("RGBA"), "WEBP", lossless=True),
        encoded(image.convert("I").convert("I;16"), "PNG"),
        encoded(image.convert("F"), "TIFF"),
    ]


def mutated(original, chance):
    data = bytearray(original)
    for _ in range(chance.choice([1, 1, 2, 8])):
        # Mostly in the header, where a byte decides most.
        at = int(len(data) * chance.random() ** 3)
        patch = chance.choice([chance.randbytes(1), chance.choice(EXTREMES), data[at // 2 : at]])
        replaced = chance.choice([len(patch)] * 6 + [0, chance.randrange(len(original))])
        data[at : at + replaced] = patch
    return bytes(data)


def outcome(decoder, data):
    try:
        pictures = decoder.load_frames(data, at_least=224)
    except UnreadablePicture as error:
        assert str(error).isprintable()
        return "killed" if str(error).startswith("the decoder") else "refused"
    assert {picture.image.mode for picture in pictures} == {"RGB"}
    assert all(min(picture.image.size) > 0 for picture in pictures)
    return "read"


@pytest.mark.timeout(600 + MUTATIONS // 10)
def test_each_damaged_file_is_read_or_refused_and_harms_no_other():
    files, chance = originals(), random.Random(0)
    with IsolatedDecoder(Caps(seconds=10, megabytes=600)) as decoder:
        before = [decoder.load_frames(data) for data in files]
        damaged = (mutated(chance.choice(files), chance) for _ in range(MUTATIONS))
        outcomes = Counter(outcome(decoder, data) for data in damaged)
        assert [decoder.load_frames(data) for data in files] == before
    print(dict(outcomes))
    assert min(outcomes["read"], outcomes["refused"]) > MUTATIONS / 10
    assert outcomes["killed"] < MUTATIONS / 100
