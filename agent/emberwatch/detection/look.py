"""One look at an image: its view, and what is computed from that view, each at most once."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TypeVar

from PIL import Image

from emberwatch.descriptors import embedding
from emberwatch.descriptors.extractor import Extractor, Vector
from emberwatch.detection.alignment import sketch_of
from emberwatch.pictures.view import view_of
from emberwatch.verdicts import Box

# Between these log-odds the network is unsure, and is shown the image again, larger.
_DOUBT_FROM, _DOUBT_TO = -1.5, 2.0
_CLOSER_SIDE, _CLOSER_SHORT_SIDE = 352, 288
_OBLONG = 1.25
_CLOSER_SHARE = 0.6
_Reading = TypeVar("_Reading", float, Vector)


class Look:
    def __init__(self, image: Image.Image) -> None:
        self.image = image
        self.view = view_of(image)
        self._vectors: dict[str, Vector] = {}

    @cached_property
    def sketch(self) -> Image.Image:
        return sketch_of(Image.fromarray(self.view))

    @cached_property
    def maps(self) -> embedding.Maps:
        return embedding.maps_of(self.view)

    @cached_property
    def closer_maps(self) -> embedding.Maps | None:
        """None for the nine pictures in ten that the view settles."""
        if not _DOUBT_FROM < self.maps.odds.either < _DOUBT_TO:
            return None
        # Mirrored, which makes it more of a second opinion.
        mirrored = self.image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        view = view_of(mirrored, _closer_size(*mirrored.size))
        maps = embedding.maps_of(view, embedding.CLOSER_MODEL)
        return embedding.Maps(maps.logits[..., ::-1], maps.features[..., ::-1])

    @property
    def odds(self) -> embedding.Odds:
        """The view's, with the closer look averaged in if there is one."""
        if not self.closer_maps:
            return self.maps.odds
        pairs = zip(self.maps.odds, self.closer_maps.odds, strict=True)
        return embedding.Odds(*(_blended(*pair) for pair in pairs))

    def query(self, extractors: Iterable[Extractor]) -> dict[str, Vector]:
        """The vectors to vote on: the view's, with the closer look averaged in if there is one."""
        vectors, learned = self.vectors(extractors), embedding.EXTRACTOR.name
        if learned in vectors and self.closer_maps:
            vectors[learned] = _blended(vectors[learned], self.closer_maps.vector())
        return vectors

    def vectors(self, extractors: Iterable[Extractor]) -> dict[str, Vector]:
        return {extractor.name: self._vector(extractor) for extractor in extractors}

    def _vector(self, extractor: Extractor) -> Vector:
        if extractor.name not in self._vectors:
            learned = extractor is embedding.EXTRACTOR
            vector = self.maps.vector() if learned else extractor.of_view(self.view)
            self._vectors[extractor.name] = vector
        return self._vectors[extractor.name]


def _closer_size(width: int, height: int) -> tuple[int, int]:
    """Stretching an oblong picture's short side as far would show nothing more."""
    return (
        _CLOSER_SHORT_SIDE if height > _OBLONG * width else _CLOSER_SIDE,
        _CLOSER_SHORT_SIDE if width > _OBLONG * height else _CLOSER_SIDE,
    )


def _blended(first: _Reading, closer: _Reading) -> _Reading:
    return (1 - _CLOSER_SHARE) * first + _CLOSER_SHARE * closer


def show_to_network(looks: Sequence[Look]) -> None:
    """Gives each look the maps that it would otherwise compute alone."""
    all_maps = embedding.maps_of_each([look.view for look in looks])
    for look, maps in zip(looks, all_maps, strict=True):
        look.maps = maps
    for look in looks:
        _ = look.closer_maps


def part_of(image: Image.Image, box: Box) -> Image.Image:
    return image.crop(box.in_pixels(image.size))
