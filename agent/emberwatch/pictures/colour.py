"""Any pixel layout to 8-bit sRGB, keeping what a plain `convert("RGB")` would lose."""

from functools import lru_cache
from io import BytesIO
from typing import TYPE_CHECKING, cast

from PIL import Image

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

# What viewers show behind transparent pixels.
_BACKGROUND = "white"
# A deep picture's white is the first of these that none of its values exceeds.
_WHITE_LEVELS = (1, 255, 4095, 65535)


def with_plain_channels(image: Image.Image) -> Image.Image:
    """The image with 8-bit channels that can be averaged: no palette, no keyed colour."""
    if image.mode == "F" or image.mode.startswith("I"):
        return _eight_bit(image)
    if image.has_transparency_data:
        return image if image.mode == "RGBA" else image.convert("RGBA")
    if image.mode in ("RGB", "L", "CMYK"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")


def _eight_bit(image: Image.Image) -> Image.Image:
    if image.mode == "F":
        image = _finite(image)
    elif image.mode not in ("I", "I;16"):
        image = image.convert("I")
    darkest, brightest = cast("tuple[float, float]", image.getextrema())
    white = next((level for level in _WHITE_LEVELS if brightest <= level), brightest)
    black = min(darkest, 0)
    scale = 255 / (white - black)
    return image.point(lambda value: value * scale + (0.5 - black * scale)).convert("L")


def _finite(image: Image.Image) -> Image.Image:
    import numpy as np

    return Image.fromarray(np.nan_to_num(np.asarray(image), posinf=0, neginf=0))


def to_srgb(image: Image.Image, profile: object) -> Image.Image:
    """An image with plain channels as opaque sRGB. A profile that is broken is passed over."""
    if image.mode == "RGBA":
        opaque = Image.new("RGB", image.size, _BACKGROUND)
        opaque.paste(image, mask=image)
        image = opaque
    transform = _transform(profile, image.mode) if isinstance(profile, bytes) else None
    if transform:
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=8)
def _transform(profile: bytes, mode: str) -> "ImageCmsTransform | None":
    from PIL import ImageCms

    try:
        source = ImageCms.ImageCmsProfile(BytesIO(profile))
        if ImageCms.getProfileDescription(source).startswith("sRGB IEC61966"):
            return None
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (ImageCms.PyCMSError, OSError, ValueError):
        return None
