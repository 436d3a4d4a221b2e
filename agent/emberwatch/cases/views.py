"""From a picture to the pixels that extractors read, the same way for cases and for queries."""

from pathlib import Path

from emberwatch.descriptors.extractor import Pixels
from emberwatch.pictures.loading import load_picture
from emberwatch.pictures.picture import VIEW_SIDE
from emberwatch.pictures.view import view_of


def read_view(source: Path | bytes) -> Pixels:
    """The view of a still, or of an animation's first frame. Raises UnreadablePicture."""
    return view_of(load_picture(source, VIEW_SIDE).image)
