"""Telling formats apart by their first bytes. Importing this loads no decoder."""

import re
from enum import StrEnum

HEAD_BYTES = 512


class Format(StrEnum):
    JPEG = "JPEG"
    PNG = "PNG"
    WEBP = "WebP"
    AVIF = "AVIF"
    HEIC = "HEIC"
    TIFF = "TIFF"
    BMP = "BMP"
    GIF = "GIF"
    # Recognised only to be refused by name.
    RAW = "camera RAW"
    JPEG_XL = "JPEG XL"
    JPEG_2000 = "JPEG 2000"
    # Any container that the camera code can play.
    VIDEO = "video"


# The first match wins: RAW files pose as TIFF, and pictures share their container with MP4.
_SIGNATURES = {
    Format.JPEG: rb"\xff\xd8\xff",
    Format.PNG: rb"\x89PNG\r\n\x1a\n",
    Format.WEBP: rb"RIFF.{4}WEBP",
    Format.GIF: rb"GIF8[79]a",
    Format.BMP: rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    Format.RAW: rb"II\*\0.{4}CR\x02|IIR[OS]\x08|MMOR\0|IIU\0|FUJIFILMCCD|FOVb|\0MRM"
    rb"|.{6}HEAPCCDR|.{4}ftypcrx ",
    Format.TIFF: rb"II[*+]\0|MM\0[*+]",
    Format.AVIF: rb".{4}ftyp(avi[fs]|m[is]f1(.{4}){1,6}avi[fs])",
    Format.HEIC: rb".{4}ftyp(he[iv][cxms]|m[is]f1)",
    Format.JPEG_XL: rb"\xff\x0a|\0\0\0\x0cJXL ",
    Format.JPEG_2000: rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  ",
    Format.VIDEO: rb".{4}ftyp(?!M4[ABP] )|\0.{3}(moov|mdat|wide)|RIFF.{4}AVI |\x1a\x45\xdf\xa3"
    rb"|FLV\x01|\0\0\x01[\xba\xb3]|(.{4})?\x47\x40\x00\x10|\x47\x40\x11.{185}\x47",
}
_PATTERNS = [(re.compile(pattern, re.DOTALL), name) for name, pattern in _SIGNATURES.items()]


def format_of(head: bytes) -> Format | None:
    """The format of a file that starts with these bytes, of which HEAD_BYTES are enough."""
    return next((name for pattern, name in _PATTERNS if pattern.match(head)), None)
