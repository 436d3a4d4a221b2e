"""A file or its bytes to upright sRGB pictures, decoded no larger than the caller needs."""

import errno
import stat
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from math import ceil, sqrt
from pathlib import Path
from typing import TYPE_CHECKING, cast

from PIL import Image
from PIL.ImageFile import ImageFile

from emberwatch.pictures import limits
from emberwatch.pictures.colour import to_srgb, with_plain_channels
from emberwatch.pictures.completeness import check_complete
from emberwatch.pictures.exif import place_of, taken_of, turn_of
from emberwatch.pictures.formats import HEAD_BYTES, Format, format_of
from emberwatch.pictures.gamuts import coded_profile
from emberwatch.pictures.jpeg import without_fine_scans
from emberwatch.pictures.opening import is_preview, open_image
from emberwatch.pictures.picture import Picture, UnreadablePicture

if TYPE_CHECKING:
    from PIL.JpegImagePlugin import JpegImageFile

FRAMES_JUDGED = 32
# Of all an animation's frames together.
_PIXELS_KEPT = 16_000_000
_LONGEST_SIGNATURE = 18
_SIDEWAYS = {
    Image.Transpose.ROTATE_90,
    Image.Transpose.ROTATE_270,
    Image.Transpose.TRANSPOSE,
    Image.Transpose.TRANSVERSE,
}

# Pillow warns of damaged metadata, which costs only that metadata.
warnings.filterwarnings("ignore", module=r"PIL\.")


def load_frames(source: Path | bytes, at_least: int | None = None) -> list[Picture]:
    """A still as one picture; an animation or multi-page file as frames across its length.

    The shorter side may be reduced, cheaply, to no less than `at_least`. None asks for the full
    size, which only a JPEG past `limits.MAX_PIXELS` or a long, large animation does not get.
    """
    with _opened(source) as image:
        return list(_frames(image, at_least))


def load_picture(source: Path | bytes, at_least: int | None = None) -> Picture:
    """A still, or the first frame of an animation. See `load_frames`."""
    with _opened(source) as image:
        return _picture(image, at_least)


def read_file(path: Path) -> bytes:
    """A picture file's bytes, within the size limit."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise UnreadablePicture("not a regular file")
        limits.check_file_size(status.st_size)
        return path.read_bytes()
    except OSError as error:
        # Windows denies access to a file that is still being copied.
        busy = error.errno != errno.ENOENT
        raise UnreadablePicture(f"cannot read the file: {error.strerror}", busy) from error


@contextmanager
def _opened(source: Path | bytes) -> Iterator[ImageFile]:
    data = source if isinstance(source, bytes) else read_file(Path(source))
    limits.check_file_size(len(data))
    found = _recognise(data)
    try:
        image = open_image(data, found)
        _skip_previews(image)
        if profile := coded_profile(data, found):
            image.info["icc_profile"] = image.info.get("icc_profile") or profile
        yield image
        check_complete(data, found, image)
    except UnreadablePicture:
        raise
    except (MemoryError, Image.DecompressionBombError) as error:
        raise UnreadablePicture(f"too large: this {found} does not fit in memory") from error
    # Decoders fail with SyntaxError, RuntimeError, KeyError, struct.error and more.
    except Exception as error:
        detail = " ".join(str(error).split())[:120] or type(error).__name__
        cause = f"a cut-off, damaged or unsupported {found} file ({detail})"
        raise UnreadablePicture(cause, unfinished=True) from error


def _recognise(data: bytes) -> Format:
    if found := format_of(data):
        return found
    if not any(data[:HEAD_BYTES]):
        cause = "the file's start is missing" if data else "the file is empty"
        raise UnreadablePicture(cause, unfinished=True)
    cause = "not a JPEG, PNG, WebP, AVIF, HEIC, TIFF, BMP or GIF picture"
    raise UnreadablePicture(cause, unfinished=len(data) < _LONGEST_SIGNATURE)


def _skip_previews(image: ImageFile) -> None:
    try:
        while is_preview(image):
            image.seek(image.tell() + 1)
    except EOFError:
        raise UnreadablePicture("the file holds only a thumbnail") from None


def _frames(image: ImageFile, at_least: int | None) -> Iterator[Picture]:
    count = getattr(image, "n_frames", 1)
    if count == 1:
        yield _picture(image, at_least)
        return
    _check_animation(image, count)
    first = image.tell() if image.format == "TIFF" else 0
    for index in _spread(count - first):
        image.seek(first + index)
        if not is_preview(image):
            share = _side_within(image, _PIXELS_KEPT // min(count, FRAMES_JUDGED))
            yield _picture(image, min(at_least or share, share))


def _check_animation(image: ImageFile, count: int) -> None:
    if count > limits.MAX_FRAMES:
        raise limits.too_large(f"{count:,} frames", f"{limits.MAX_FRAMES:,}")
    pixels = count * image.width * image.height
    limits.check_pixels(pixels, limits.MAX_ANIMATION_PIXELS, "all frames together")


def _spread(count: int) -> list[int]:
    """Evenly spaced frame numbers, the first and the last among them."""
    kept = min(count, FRAMES_JUDGED)
    return [step * (count - 1) // max(kept - 1, 1) for step in range(kept)]


def _side_within(image: ImageFile, pixels: int) -> int:
    """The shorter side, once a whole factor has reduced the image to at most this many pixels."""
    return max(1, min(image.size) // ceil(sqrt(image.width * image.height / pixels)))


def _picture(image: ImageFile, at_least: int | None) -> Picture:
    full_size = image.size
    _decode(image, at_least)
    small = _reduced(with_plain_channels(image), at_least)
    upright = to_srgb(small, image.info.get("icc_profile"))
    turn = turn_of(image)
    if turn is not None:
        upright = upright.transpose(turn)
    if upright is image:
        upright = image.copy()
    # Nothing downstream may turn it again, or leak its position into a thumbnail.
    upright.info = {}
    full_size = full_size[::-1] if turn in _SIDEWAYS else full_size
    return Picture(upright, full_size, taken_of(image), place_of(image))


def _decode(image: ImageFile, at_least: int | None) -> None:
    # Only JPEG is drafted: HEIC's `draft` would swap in a thumbnail, which can be stale.
    if image.format == "JPEG":
        _draft(cast("JpegImageFile", image), at_least)
    else:
        limits.check_pixels(image.width * image.height, limits.MAX_PIXELS, f"{image.format} files")
    image.load()


def _draft(image: "JpegImageFile", at_least: int | None) -> None:
    side, pixels = min(image.size), image.width * image.height
    progressive = image.info.get("progressive")
    if progressive:
        limits.check_pixels(pixels, limits.MAX_PIXELS, "a progressive JPEG")
    limits.check_pixels(pixels, limits.MAX_JPEG_PIXELS, "a JPEG")
    # A quarter of the side keeps the largest phone photo to the memory of an ordinary one.
    wanted = min(at_least or side, side // 4 if pixels > limits.MAX_PIXELS else side)
    image.draft(None, (wanted, wanted))
    # libjpeg takes a slower path near the end of each piece that it is fed.
    image.decodermaxblock = limits.MAX_FILE_BYTES
    if progressive and side >= 8 * wanted:
        finest, *_ = max(image.layer, key=lambda layer: layer[1] * layer[2])
        image.fp = BytesIO(without_fine_scans(cast("BytesIO", image.fp).getvalue(), finest))


def _reduced(image: Image.Image, at_least: int | None) -> Image.Image:
    factor = min(image.size) // at_least if at_least else 1
    return image.reduce(factor) if factor > 1 else image
