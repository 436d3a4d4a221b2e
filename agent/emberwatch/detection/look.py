"""One look at an image: its view, and what is computed from that view, each at most once."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from PIL import Image, ImageOps

from emberwatch.descriptors import embedding
from emberwatch.descriptors.extractor import Extractor, Pixels, Vector
from emberwatch.detection.alignment import sketch_of
from emberwatch.pictures.picture import view_of
from emberwatch.verdicts import Box

# Between these log-odds the network is unsure, and is shown the image again, larger.
SURELY_NOT, SURELY = -2.0, 3.0
_CLOSER_SIDE = 352


class Look:
    def __init__(self, image: Image.Image) -> None:
        self.image = image
        self.view = view_of(image)
        self._pixels: Pixels = np.asarray(self.view)
        self._vectors: dict[str, Vector] = {}

    @cached_property
    def sketch(self) -> Image.Image:
        return sketch_of(self.view)

    @cached_property
    def maps(self) -> embedding.Maps:
        return embedding.maps_of(self._pixels)

    @cached_property
    def closer_maps(self) -> embedding.Maps | None:
        """None for the nine pictures in ten that the view settles."""
        if not SURELY_NOT < self.maps.odds.either < SURELY:
            return None
        # Mirrored, which makes it more of a second opinion.
        maps = embedding.maps_of(np.asarray(ImageOps.mirror(view_of(self.image, _CLOSER_SIDE))))
        return embedding.Maps(maps.logits[..., ::-1], maps.features[..., ::-1])

    @property
    def odds(self) -> embedding.Odds:
        """The view's, with the closer look averaged in if there is one."""
        if not self.closer_maps:
            return self.maps.odds
        pairs = zip(self.maps.odds, self.closer_maps.odds, strict=True)
        return embedding.Odds(*((first + second) / 2 for first, second in pairs))

    def query(self, extractors: Iterable[Extractor]) -> dict[str, Vector]:
        """The vectors to vote on: the view's, with the closer look averaged in if there is one."""
        vectors, learned = self.vectors(extractors), embedding.EXTRACTOR.name
        if learned in vectors and self.closer_maps:
            vectors[learned] = (vectors[learned] + self.closer_maps.vector()) / 2
        return vectors

    def vectors(self, extractors: Iterable[Extractor]) -> dict[str, Vector]:
        return {extractor.name: self._vector(extractor) for extractor in extractors}

    def _vector(self, extractor: Extractor) -> Vector:
        if extractor.name not in self._vectors:
            learned = extractor is embedding.EXTRACTOR
            vector = self.maps.vector() if learned else extractor.of_view(self._pixels)
            self._vectors[extractor.name] = vector
        return self._vectors[extractor.name]


def part_of(image: Image.Image, box: Box) -> Image.Image:
    return image.crop(box.in_pixels(image.size))
