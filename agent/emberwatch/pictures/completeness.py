"""Half-written files that decode without complaint, and so would pass for pictures of nothing.

Copies over a network often set the file's size first, which leaves zeros where data is still
due. Whole files hold long runs of zeros too: in metadata, after the picture, and for flat colour.
"""

import re
from collections.abc import Callable

from PIL.ExifTags import Base
from PIL.ImageFile import ImageFile

from emberwatch.pictures import jpeg
from emberwatch.pictures.formats import Format
from emberwatch.pictures.opening import open_image
from emberwatch.pictures.picture import UnreadablePicture

_ZEROS = bytes(1024)
# How EXIF starts, and Apple's property lists.
_METADATA = re.compile(rb"II\*\0\x08\0\0\0|MM\0\*\0\0\0\x08|bplist00")
_MAX_EXIF_BYTES = 65536
_NEARLY_BLACK = 8


def check_complete(data: bytes, found: Format, decoded: ImageFile) -> None:
    """Raise `UnreadablePicture` if part of the picture just decoded is not in the file."""
    lacks_data = _CHECKS.get(found)
    if lacks_data and lacks_data(data, decoded):
        raise UnreadablePicture(f"a half-written {found} file: part of it is missing", True)


def _jpeg_lacks_data(data: bytes, decoded: ImageFile) -> bool:
    return jpeg.has_hole(data, _ZEROS) or _jpeg_ends_early(data, decoded)


def _jpeg_ends_early(data: bytes, decoded: ImageFile) -> bool:
    """libjpeg paints grey what an early end marker leaves out. Real grey needs no more data."""
    corner = decoded.crop((decoded.width - 1, decoded.height - 1, *decoded.size))
    if set(corner.tobytes()) != {128} or decoded.info.get("progressive"):
        return False
    return _glimpse(data) != _glimpse(jpeg.with_longer_scan(data))


def _glimpse(data: bytes) -> bytes:
    image = open_image(data, Format.JPEG)
    image.draft(None, (1, 1))
    return image.tobytes()


def _png_lacks_data(data: bytes, decoded: ImageFile) -> bool:
    """Decoding skips the checksums."""
    try:
        open_image(data, Format.PNG).verify()
    except (SyntaxError, OSError):
        return True
    return False


def _webp_lacks_data(data: bytes, decoded: ImageFile) -> bool:
    """Its codes for a flat bottom, such as a black bar, are zeros too."""
    declared = 8 + int.from_bytes(data[4:8], "little")
    if not data.endswith(_ZEROS, 0, declared) or _ends_with_metadata(data, declared):
        return False
    rows = decoded.crop((0, decoded.height - 2, *decoded.size))
    return rows.getcolors(maxcolors=4) is None


def _heif_lacks_data(data: bytes, decoded: ImageFile) -> bool:
    """No HEVC or AV1 stream holds a run of zeros, but the metadata stored among them may."""
    start = data.find(b"mdat") + 4
    size = int.from_bytes(data[start - 8 : start - 4])
    if size == 1:
        size = int.from_bytes(data[start : start + 8])
    end = start - 8 + size if size else len(data)
    if data.endswith(_ZEROS, 0, end):
        return not _ends_with_metadata(data, end)
    hole = data.rfind(_ZEROS * 4, start, end)
    return hole >= 0 and not _METADATA.search(data, hole - 2 * _MAX_EXIF_BYTES, hole)


def _ends_with_metadata(data: bytes, end: int) -> bool:
    # A small file's EXIF is near its end even when it is stored first.
    return bool(_METADATA.search(data, max(end // 2, end - _MAX_EXIF_BYTES), end))


def _bmp_lacks_data(data: bytes, decoded: ImageFile) -> bool:
    if not data.endswith(_ZEROS):
        return False
    tile = open_image(data, Format.BMP).tile[0]
    if tile.codec_name != "raw" or not isinstance(tile.args, tuple):
        return True
    return _stops_mid_row(data, tile.offset, row_bytes=tile.args[1])


def _tiff_lacks_data(data: bytes, decoded: ImageFile) -> bool:
    tags = getattr(decoded, "tag_v2", {})
    offsets = tags.get(Base.StripOffsets) or tags.get(Base.TileOffsets)
    counts = tags.get(Base.StripByteCounts) or tags.get(Base.TileByteCounts)
    if not (offsets and counts and data.endswith(_ZEROS, 0, offsets[-1] + counts[-1])):
        return False
    if tags.get(Base.Compression, 1) != 1:
        return data.endswith(_ZEROS)
    row_bytes = sum(counts) // tags[Base.ImageLength]
    return Base.StripOffsets in tags and _stops_mid_row(data, offsets[0], row_bytes)


def _stops_mid_row(data: bytes, first_row: int, row_bytes: int) -> bool:
    """Black bars start with a row and night fades; missing data starts at any byte."""
    stop = len(data.rstrip(b"\0"))
    blank = -(stop - first_row) % row_bytes
    # The same columns in the row before. A few blank bytes are just a dark last pixel.
    beside = data[max(first_row, stop - row_bytes) : stop - row_bytes + blank]
    lit = sum(value > _NEARLY_BLACK for value in beside)
    return stop - first_row > row_bytes and lit > max(len(beside) / 2, 8)


_CHECKS: dict[Format, Callable[[bytes, ImageFile], bool]] = {
    Format.JPEG: _jpeg_lacks_data,
    Format.PNG: _png_lacks_data,
    Format.WEBP: _webp_lacks_data,
    Format.AVIF: _heif_lacks_data,
    Format.HEIC: _heif_lacks_data,
    Format.BMP: _bmp_lacks_data,
    Format.TIFF: _tiff_lacks_data,
}
