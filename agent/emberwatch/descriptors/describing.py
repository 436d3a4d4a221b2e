"""The standard's values for picture files, at their full size."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from emberwatch.descriptors.extractor import DescriptorError, Extractor, Pixels, Vector
from emberwatch.descriptors.registry import get_extractor
from emberwatch.pictures.files import pictures_at
from emberwatch.pictures.loading import load_picture
from emberwatch.pictures.picture import UnreadablePicture


class Description(NamedTuple):
    """Either `vector` or `error` is set."""

    path: str
    extractor: str
    vector: Vector | None = None
    error: str | None = None


def describe(picture: Path | str | bytes, extractor: str = "CS") -> Vector:
    """One picture's vector. Raises UnreadablePicture or DescriptorError."""
    return get_extractor(extractor).extract(_full_size(picture))


def describe_files(paths: Iterable[Path | str], extractors: Iterable[str]) -> Iterator[Description]:
    """Each extractor's description of each file, and of each picture under each folder."""
    chosen = [get_extractor(name) for name in extractors]
    for path, fault in pictures_at(paths):
        if fault:
            yield from (Description(path, extractor.name, error=fault) for extractor in chosen)
        else:
            yield from _descriptions(path, chosen)


def _descriptions(path: str, extractors: Sequence[Extractor]) -> Iterator[Description]:
    pixels = None
    for extractor in extractors:
        try:
            pixels = _full_size(path) if pixels is None else pixels
            yield Description(path, extractor.name, extractor.extract(pixels))
        except (UnreadablePicture, DescriptorError) as error:
            yield Description(path, extractor.name, error=str(error))


def _full_size(source: Path | str | bytes) -> Pixels:
    picture = load_picture(source if isinstance(source, bytes) else Path(source))
    # A reduced copy would give other values than the standard's.
    if picture.image.size != picture.full_size:
        width, height = picture.full_size
        raise DescriptorError(f"{width} x {height} pixels is too large to describe at full size")
    return np.asarray(picture.image)
