"""Bytes to an opened, undecoded image, through the one decoder that their content calls for."""

from io import BytesIO

from PIL import Image
from PIL.ExifTags import Base
from PIL.ImageFile import ImageFile

from emberwatch.pictures.formats import Format
from emberwatch.pictures.picture import UnreadablePicture

_SENSOR_DATA = (32803, 34892)  # PhotometricInterpretation: colour filter array, linear raw
_REDUCED_OR_MASK = 0b101  # bits of NewSubfileType


def open_image(data: bytes, found: Format) -> ImageFile:
    """Not `Image.open`, which imports five decoders and refuses 200 MP before it can shrink."""
    if found is Format.TIFF and _is_raw(data):
        found = Format.RAW
    return _decoder(found)(BytesIO(data))


def _decoder(found: Format) -> type[ImageFile]:
    decoder: type[ImageFile]
    match found:
        case Format.JPEG:
            # This class also keeps a phone's gain and depth maps from passing for frames.
            from PIL.JpegImagePlugin import JpegImageFile as decoder
        case Format.PNG:
            from PIL.PngImagePlugin import PngImageFile as decoder
        case Format.WEBP:
            from PIL.WebPImagePlugin import WebPImageFile as decoder
        case Format.AVIF:
            from PIL.AvifImagePlugin import AvifImageFile as decoder
        case Format.HEIC:
            from pillow_heif import HeifImageFile as decoder
        case Format.TIFF:
            from PIL.TiffImagePlugin import TiffImageFile as decoder
        case Format.BMP:
            from PIL.BmpImagePlugin import BmpImageFile as decoder
        case Format.GIF:
            from PIL.GifImagePlugin import GifImageFile as decoder
        case Format.VIDEO:
            raise UnreadablePicture("a video, not a picture")
        case _:
            raise UnreadablePicture(f"a {found} file, which cannot be read: save it as JPEG")
    return decoder


def _is_raw(data: bytes) -> bool:
    """Most RAW files are TIFFs whose first page, the one Pillow would show, is a thumbnail."""
    if b"+" in data[2:4]:  # BigTIFF, which no camera writes
        return False
    tags = Image.Exif()
    tags.load_from_fp(BytesIO(data))
    stands_in = Base.Make in tags or bool(tags.get(Base.NewSubfileType, 0) & _REDUCED_OR_MASK)
    return (
        Base.DNGVersion in tags
        or tags.get(Base.PhotometricInterpretation) in _SENSOR_DATA
        or (Base.SubIFDs in tags and stands_in)
    )


def is_preview(image: ImageFile) -> bool:
    """Whether the current page of a TIFF is only a thumbnail, an overview or a mask."""
    tags = getattr(image, "tag_v2", {})
    return bool(tags.get(Base.NewSubfileType, 0) & _REDUCED_OR_MASK)
