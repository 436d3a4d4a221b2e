"""From a picture to the pixels that extractors read, the same way for cases and for queries."""

from pathlib import Path

import numpy as np
from PIL import Image

from emberwatch.descriptors.extractor import Pixels
from emberwatch.pictures.loading import load_picture
from emberwatch.pictures.picture import VIEW_SIDE, view_of


def view_pixels(image: Image.Image) -> Pixels:
    return np.asarray(view_of(image))


def read_view(source: Path | bytes) -> Pixels:
    """The view of a still, or of an animation's first frame. Raises UnreadablePicture."""
    return view_pixels(load_picture(source, VIEW_SIDE).image)
