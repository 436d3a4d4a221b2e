"""The EXIF facts that matter: which way is up, when, and where. Bad values count as absent."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any, TypeVar

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from emberwatch.verdicts import Place

T = TypeVar("T")

_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_TIME = re.compile(r"\s*(\d{4})[:/.-](\d\d)[:/.-](\d\d)[ T:](\d\d):(\d\d)(?::(\d\d))?")
_OFFSET = re.compile(r"[+-](0\d|1[0-4]):[0-5]\d|Z")


def turn_of(image: Image.Image) -> Image.Transpose | None:
    """What sets the image upright. Ask after loading it, as TIFF turns itself then."""
    return _fact(image, lambda exif: _TURNS.get(exif.get(Base.Orientation, 1)))


def taken_of(image: Image.Image) -> datetime | None:
    """The capture time; without a zone, it is what the camera's clock showed."""
    return _fact(image, _taken)


def place_of(image: Image.Image) -> Place | None:
    """Where the camera stood."""
    return _fact(image, _place)


def _fact(image: Image.Image, read: Callable[[Image.Exif], T | None]) -> T | None:
    # Pillow parses tags on demand, and damaged ones raise errors of any type.
    with suppress(Exception):
        exif = image.getexif()
        return read(exif) if exif else None
    return None


def _taken(exif: Image.Exif) -> datetime | None:
    tags = {**exif, **exif.get_ifd(IFD.Exif)}
    return (
        _time(tags.get(Base.DateTimeOriginal), tags.get(Base.OffsetTimeOriginal))
        or _time(tags.get(Base.DateTimeDigitized), tags.get(Base.OffsetTimeDigitized))
        or _time(tags.get(Base.DateTime), tags.get(Base.OffsetTime))
    )


def _time(text: object, offset: object) -> datetime | None:
    match = _TIME.match(str(text))
    if not match:
        return None
    zone = _OFFSET.match(str(offset)) or _OFFSET.match(str(text), match.end())
    spelled = "{}-{}-{}T{}:{}:{}".format(*match.groups("00")) + (zone[0] if zone else "")
    try:
        time = datetime.fromisoformat(spelled)
    except ValueError:
        return None
    # An unset clock shows 1970 or earlier, which Windows cannot convert either.
    return time if 1970 < time.year < 3000 else None


def _place(exif: Image.Exif) -> Place | None:
    gps = exif.get_ifd(IFD.GPSInfo)
    latitude = _degrees(gps[GPS.GPSLatitude], gps[GPS.GPSLatitudeRef], {"N": 1, "S": -1})
    longitude = _degrees(gps[GPS.GPSLongitude], gps[GPS.GPSLongitudeRef], {"E": 1, "W": -1})
    # Phones without a fix write 0,0 or NaN; the latter fails both comparisons.
    valid = abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude)
    return Place(latitude, longitude) if valid else None


def _degrees(value: Any, hemisphere: str, signs: dict[str, int]) -> float:
    parts = value if isinstance(value, tuple) else (value,)
    magnitude = sum(abs(float(part)) / 60.0**place for place, part in enumerate(parts))
    return round(signs[hemisphere[0].upper()] * magnitude, 7)
