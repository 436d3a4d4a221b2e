from datetime import UTC, datetime, timedelta, timezone

import pytest
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from PIL.TiffImagePlugin import IFDRational

from emberwatch.pictures.loading import load_picture
from tests.pictures.samples import WITH_EXIF, difference, encoded, photo

# How a camera stores an upright scene under each orientation.
STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}
NOON = datetime(2026, 8, 14, 12, 30, 5)
ZONE = timezone(timedelta(hours=-3, minutes=-30))


def position(latitude, north, longitude, east):
    return {
        GPS.GPSLatitude: latitude,
        GPS.GPSLatitudeRef: north,
        GPS.GPSLongitude: longitude,
        GPS.GPSLongitudeRef: east,
    }


def tagged(kind="JPEG", time=None, offset=None, gps=None):
    exif = Image.Exif()
    times = {Base.DateTimeOriginal: time, Base.OffsetTimeOriginal: offset}
    exif[IFD.Exif] = {tag: value for tag, value in times.items() if value}
    if gps:
        exif[IFD.GPSInfo] = gps
    return load_picture(encoded(photo(), kind, exif=exif.tobytes()), at_least=32)


@pytest.mark.parametrize("orientation", STORED_AS)
@pytest.mark.parametrize("kind", WITH_EXIF)
def test_pictures_are_turned_upright_exactly_once(kind, orientation):
    exif = Image.Exif()
    exif[Base.Orientation] = orientation
    data = encoded(photo().transpose(STORED_AS[orientation]), kind, exif=exif.tobytes())
    picture = load_picture(data, at_least=60)
    assert picture.full_size == (160, 120)
    assert difference(picture.image, photo().reduce(2)) < 6
    assert not picture.image.getexif()


@pytest.mark.parametrize("kind", WITH_EXIF)
def test_time_and_place_are_kept(kind):
    gps = position((33, 51, 36), "S", (70, 30, 0), "W")
    picture = tagged(kind, "2026:08:14 12:30:05", "-03:30", gps)
    assert picture.taken == NOON.replace(tzinfo=ZONE)
    assert picture.place == (-33.86, -70.5)


@pytest.mark.parametrize(
    ("time", "offset", "expected"),
    [
        ("2026:08:14 12:30:05", None, NOON),
        ("2026:08:14 12:30:05", "   :  ", NOON),
        ("2026:08:14 12:30:05", "+99:00", NOON),
        ("2026/08/14 12:30:05\0", None, NOON),
        ("2026-08-14T12:30:05Z", None, NOON.replace(tzinfo=UTC)),
        ("2026:08:14 12:30", None, NOON.replace(second=0)),
        ("0000:00:00 00:00:00", None, None),
        ("1970:01:01 00:00:07", None, None),
        ("    :  :     :  :  ", None, None),
        ("01/02/2026 12:30:05", None, None),
    ],
)
def test_times_as_cameras_spell_them(time, offset, expected):
    assert tagged(time=time, offset=offset).taken == expected


@pytest.mark.parametrize(
    "gps",
    [
        position((0, 0, 0), "N", (0, 0, 0), "E"),
        position((IFDRational(0, 0),) * 3, "N", (IFDRational(0, 0),) * 3, "E"),
        position((91, 0, 0), "N", (10, 0, 0), "E"),
        position((10, 0, 0), "", (10, 0, 0), ""),
        {GPS.GPSLatitude: (10, 0, 0), GPS.GPSLatitudeRef: "N"},
    ],
    ids=["no fix", "NaN", "off the globe", "no hemisphere", "half"],
)
def test_a_position_that_is_none_is_dropped_and_costs_nothing_else(gps):
    picture = tagged(time="2026:08:14 12:30:05", gps=gps)
    assert (picture.place, picture.taken) == (None, NOON)


def test_the_equator_is_a_place():
    assert tagged(gps=position((0, 0, 0), "n", (32, 30, 0), "e")).place == (0, 32.5)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("exif", [b"Exif\0\0junk", b"Exif\0\0II*\0\x08\0\0\0\xff\xff\x12\x01"])
def test_broken_exif_does_not_cost_the_picture(kind, exif):
    assert difference(load_picture(encoded(photo(), kind, exif=exif)).image, photo()) < 5
