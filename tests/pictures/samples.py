"""Pictures drawn in code, saved in every supported format."""

import random
import struct
import zlib
from io import BytesIO

import pillow_heif
from PIL import Image, ImageChops, ImageStat

pillow_heif.register_heif_opener()

FORMATS = {
    "JPEG": {"quality": 95},
    "PNG": {},
    "WEBP": {"quality": 95},
    "AVIF": {"quality": 90, "speed": 10},
    "HEIF": {"quality": 80, "enc_params": {"preset": "ultrafast"}},
    "TIFF": {},
    "BMP": {},
    "GIF": {},
}
ANIMATED = ["GIF", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"]
WITH_EXIF = ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"]


def photo(size=(160, 120), seed=0, grain=0.0):
    """Soft patches of colour with no symmetry. Grain makes it as hard to compress as a photo."""
    noise = random.Random(seed).randbytes
    patches = Image.frombytes("RGB", (8, 6), noise(8 * 6 * 3))
    image = patches.resize(size, Image.Resampling.BICUBIC)
    if grain:
        return Image.blend(image, Image.frombytes("RGB", size, noise(size[0] * size[1] * 3)), grain)
    return image


def encoded(image, kind, **options):
    file = BytesIO()
    image.save(file, kind, **{**FORMATS.get(kind, {}), **options})
    return file.getvalue()


def animation(frames, kind):
    return encoded(frames[0], kind, save_all=True, append_images=frames[1:], duration=40)


def difference(a, b):
    """Mean absolute difference, in levels of 255."""
    assert (a.size, a.mode) == (b.size, b.mode)
    return sum(ImageStat.Stat(ImageChops.difference(a, b)).mean) / 3


def png_chunk(name, content):
    checksum = struct.pack(">I", zlib.crc32(name + content))
    return struct.pack(">I", len(content)) + name + content + checksum


def flat_jpeg(width, height, **options):
    """A grey colour JPEG of any size, made without the memory that its pixels would take."""
    small = encoded(Image.new("RGB", (16, 16), (128, 128, 128)), "JPEG", **options)
    frame = small.index(b"\xff\xc2" if options.get("progressive") else b"\xff\xc0") + 5
    scan = small.index(b"\xff\xda") + 14
    header = small[:frame] + struct.pack(">HH", height, width) + small[frame + 4 : scan]
    # With the standard tables, each 16x16 block of plain grey is the same four bytes.
    return header + small[scan:-2] * (-(-width // 16) * -(-height // 16)) + b"\xff\xd9"
