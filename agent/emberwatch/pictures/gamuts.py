"""ICC profiles for files that name a wide gamut by its H.273 number and carry no profile."""

import re
import struct
from functools import cache

from emberwatch.pictures.formats import Format

DISPLAY_P3, BT_2020 = 12, 9
# XYZ of red, green and blue, adapted to the D50 white that ICC profiles use.
_PRIMARIES = {
    DISPLAY_P3: ((0.5151, 0.2412, -0.0011), (0.2920, 0.6922, 0.0419), (0.1571, 0.0666, 0.7841)),
    BT_2020: ((0.6735, 0.2790, -0.0019), (0.1657, 0.6753, 0.0300), (0.1250, 0.0456, 0.7968)),
}
_GAMUT_CODE = re.compile(rb"(?:colrnclx\0|\0\0\0\x04cICP)(.)", re.DOTALL)
_HEADER_BYTES = 8192


def coded_profile(data: bytes, found: Format) -> bytes | None:
    """The profile that a HEIC, AVIF or PNG header calls for, unless that is sRGB or close to it."""
    if found not in (Format.HEIC, Format.AVIF, Format.PNG):
        return None
    code = _GAMUT_CODE.search(data, 0, _HEADER_BYTES)
    return gamut_profile(ord(code[1])) if code and ord(code[1]) in _PRIMARIES else None


@cache
def gamut_profile(code: int) -> bytes:
    """sRGB's profile, with its tone curve, but other primaries."""
    from PIL import ImageCms

    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    for tag, xyz in zip((b"rXYZ", b"gXYZ", b"bXYZ"), _PRIMARIES[code], strict=True):
        (offset,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, offset + 8, *(round(value * 65536) for value in xyz))
    return bytes(profile)
