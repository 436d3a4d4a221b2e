"""The one small view of a picture that all extractors share."""

import os
from functools import cache
from math import ceil
from types import ModuleType

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from emberwatch.pictures.picture import VIEW_SIDE

# As far as a blur of three taps can keep fine detail from turning into false patterns.
_MOST_SHRINKAGE = 2.25
_LIBRARY_PATH = "LD_LIBRARY_PATH"


def view_of(
    image: Image.Image, size: tuple[int, int] = (VIEW_SIDE, VIEW_SIDE)
) -> NDArray[np.uint8]:
    """The whole image squeezed to (width, height), so that no edge is cropped away.

    It is Pillow's bilinear scaling to within a JPEG's noise, in a third of the time.
    """
    cv2 = load_scaler()
    across, down = (ceil(each / _MOST_SHRINKAGE) for each in _shrinkage(image, size))
    if across * down > 1:
        image = image.reduce((across, down))
    pixels, shrinkage = np.asarray(image), _shrinkage(image, size)
    if max(shrinkage) > 1:
        pixels = cv2.sepFilter2D(pixels, -1, *map(_blur, shrinkage))
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR), np.uint8)


@cache
def load_scaler() -> ModuleType:
    """OpenCV, which work on stored vectors need not wait for."""
    library_path = os.environ.get(_LIBRARY_PATH)
    import cv2

    # The import adds its own folder, whose libraries a browser or a hook of ours would then load.
    if library_path is None:
        os.environ.pop(_LIBRARY_PATH, None)
    else:
        os.environ[_LIBRARY_PATH] = library_path
    return cv2


def _shrinkage(image: Image.Image, size: tuple[int, int]) -> tuple[float, float]:
    return image.width / size[0], image.height / size[1]


def _blur(shrinkage: float) -> NDArray[np.float32]:
    """A bilinear filter's variance is `shrinkage`² / 6, of which OpenCV's own gives only 1 / 6."""
    variance = max(shrinkage**2 - 1, 0) / 6
    return np.array([variance / 2, 1 - variance, variance / 2], np.float32)
