"""One look at an image: its view, and what is computed from that view, each at most once."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from PIL import Image

from emberwatch.descriptors import embedding
from emberwatch.descriptors.extractor import Extractor, Pixels, Vector
from emberwatch.pictures.picture import view_of
from emberwatch.verdicts import Box


class Look:
    """`view` may be given, to look at another size than the usual one."""

    def __init__(self, image: Image.Image, view: Image.Image | None = None) -> None:
        self.image = image
        self.view = view or view_of(image)
        self._pixels: Pixels = np.asarray(self.view)
        self._vectors: dict[str, Vector] = {}

    @cached_property
    def maps(self) -> embedding.Maps:
        return embedding.maps_of(self._pixels)

    def vectors(self, extractors: Iterable[Extractor]) -> dict[str, Vector]:
        return {extractor.name: self._vector(extractor) for extractor in extractors}

    def _vector(self, extractor: Extractor) -> Vector:
        if extractor.name not in self._vectors:
            learned = extractor is embedding.EXTRACTOR
            vector = self.maps.vector() if learned else extractor.of_view(self._pixels)
            self._vectors[extractor.name] = vector
        return self._vectors[extractor.name]


def part_of(image: Image.Image, box: Box) -> Image.Image:
    """The pixels under `box`: at least one."""
    left, top = int(box.x0 * image.width), int(box.y0 * image.height)
    right, bottom = round(box.x1 * image.width), round(box.y1 * image.height)
    return image.crop((left, top, max(right, left + 1), max(bottom, top + 1)))
