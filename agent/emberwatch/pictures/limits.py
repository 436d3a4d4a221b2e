"""How large a picture may be. Each limit is checked on headers, before any decoding."""

from emberwatch.pictures.picture import UnreadablePicture

MAX_FILE_BYTES = 250_000_000
# Only a baseline JPEG can be decoded at a fraction of its size.
MAX_JPEG_PIXELS = 260_000_000
MAX_PIXELS = 70_000_000
# Reaching an animation's last frame means decoding all before it.
MAX_ANIMATION_PIXELS = 1_000_000_000
MAX_FRAMES = 10_000


def check_file_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise too_large(f"{size / 1e6:,.0f} MB", f"{MAX_FILE_BYTES / 1e6:.0f} MB")


def check_pixels(pixels: int, limit: int, subject: str) -> None:
    if pixels > limit:
        raise too_large(f"{pixels / 1e6:,.0f} megapixels", f"{limit / 1e6:,.0f} for {subject}")


def too_large(size: str, limit: str) -> UnreadablePicture:
    return UnreadablePicture(f"too large: {size}, and the limit is {limit}")
