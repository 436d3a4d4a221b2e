"""Small JPEGs for people to look at."""

from io import BytesIO

from PIL import Image, ImageDraw

from emberwatch.pictures.picture import shrunk
from emberwatch.verdicts import Box

THUMBNAIL_SIDE = 480
# Cyan on a dark rim shows against flame, smoke and sky alike, and to colour-blind eyes.
_LINE, _RIM = (0, 229, 255), (0, 0, 0)


def thumbnail_jpeg(image: Image.Image, box: Box | None = None, side: int = THUMBNAIL_SIDE) -> bytes:
    """The RGB image, its longer side at most `side`, with `box` drawn and no metadata."""
    small = shrunk(image, side, Image.Resampling.BICUBIC)
    if box is not None:
        _draw_box(small, box)
    jpeg = BytesIO()
    small.save(jpeg, "JPEG", quality=85)
    return jpeg.getvalue()


def _draw_box(image: Image.Image, box: Box) -> None:
    """The line runs outside the box where there is room, so that it hides no small flame."""
    line = max(2, max(image.size) // 150)
    margin = line + 2
    x0, x1 = _span(box.x0, box.x1, image.width, margin)
    y0, y1 = _span(box.y0, box.y1, image.height, margin)
    draw = ImageDraw.Draw(image)
    draw.rectangle((x0, y0, x1, y1), outline=_RIM, width=margin)
    if min(x1 - x0, y1 - y0) >= 2:
        draw.rectangle((x0 + 1, y0 + 1, x1 - 1, y1 - 1), outline=_LINE, width=line)


def _span(start: float, end: float, length: int, margin: int) -> list[int]:
    edges = round(start * length) - margin, round(end * length) + margin
    return sorted(min(max(edge, 0), length - 1) for edge in edges)
