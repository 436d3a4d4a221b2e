"""Extractors and distances by name, in any letter case: the built-in ones and a user's own."""

import re
from collections.abc import Callable, Collection
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from emberwatch.descriptors import distances, quick
from emberwatch.descriptors.distances import Distance, Formula
from emberwatch.descriptors.extractor import DescriptorError, Extractor, Matrix, Pixels, Vector

NAME = r"[A-Za-z][A-Za-z0-9_]*"
_BUILT_IN_DISTANCES = (
    Distance("CB", distances.city_block, never_negative=True, preparer=quick.prepare_blocks),
    Distance("EU", distances.euclidean, never_negative=True, preparer=quick.prepare_euclidean),
    Distance("CH", distances.chebyshev, never_negative=True, preparer=quick.prepare_blocks),
    Distance("CA", distances.canberra, never_negative=True, preparer=quick.prepare_blocks),
    Distance("KU", distances.kullback_leibler, preparer=quick.prepare_kullback_leibler),
    Distance("JF", distances.jeffrey, never_negative=True, preparer=quick.prepare_jeffrey),
)
# In the order of the FFireDt paper's tables.
PAPER_EXTRACTORS = ("CL", "SC", "CS", "CT", "EH", "TB")
PAPER_DISTANCES = tuple(distance.name for distance in _BUILT_IN_DISTANCES)

# Each module's EXTRACTOR, imported on first use.
_MODULES = {
    "CL": "color_layout",
    "SC": "scalable_color",
    "CS": "color_structure",
    "CT": "color_temperature",
    "EH": "edge_histogram",
    "TB": "texture_browsing",
    "EM": "embedding",
    "PHOG": "phog",
    "HAAR": "haar",
}
_extractors: dict[str, Extractor] = {}
_distances = {distance.name: distance for distance in _BUILT_IN_DISTANCES}


def extractor_names() -> list[str]:
    return list(dict.fromkeys([*_MODULES, *_extractors]))


def is_built_in(extractor: Extractor) -> bool:
    """A user's own exists only in the process that registered it."""
    return extractor.name in _MODULES


def get_extractor(name: str) -> Extractor:
    key = _known("extractor", name, extractor_names())
    if key not in _extractors:
        _extractors[key] = import_module(f"{__package__}.{_MODULES[key]}").EXTRACTOR
    return _extractors[key]


def get_distance(name: str) -> Distance:
    return _distances[_known("distance", name, _distances)]


def register_extractor(
    name: str, extract: Callable[[Pixels], ArrayLike], version: str = "1"
) -> Extractor:
    """Makes `name` usable in this process, for a function from RGB pixels to a list of numbers.

    Change `version` with the function, so that vectors stored from the old one are not reused.
    """
    key = _free("extractor", name, _MODULES)

    def checked(pixels: Pixels) -> Vector:
        vector = np.atleast_1d(np.asarray(extract(pixels), dtype=np.float32))
        if vector.ndim != 1 or not vector.size or not np.isfinite(vector).all():
            raise DescriptorError(f"the extractor {key} must give a flat list of finite numbers")
        return vector

    _extractors[key] = Extractor(key, version, checked, checked)
    return _extractors[key]


def register_distance(name: str, formula: Formula) -> Distance:
    """Makes `name` usable in this process, for `formula(query, matrix)`: one distance a row."""
    key = _free("distance", name, PAPER_DISTANCES)

    def checked(query: Vector, matrix: Matrix) -> Any:
        found = np.asarray(formula(query, matrix), dtype=np.float64)
        if found.shape != (len(matrix),) or not np.isfinite(found).all():
            raise DescriptorError(f"the distance {key} must give one finite number for each row")
        return found

    _distances[key] = Distance(key, checked)
    return _distances[key]


def _known(kind: str, name: str, names: Collection[str]) -> str:
    key = name.strip().upper()
    if key not in names:
        raise DescriptorError(f"there is no {kind} {name!r}: choose from {', '.join(names)}")
    return key


def _free(kind: str, name: str, built_in: Collection[str]) -> str:
    if not re.fullmatch(NAME, name):
        raise DescriptorError(f"{name!r} is no name: use a letter, then letters, digits or _")
    if name.upper() in built_in:
        raise DescriptorError(f"{name.upper()} is a built-in {kind}: choose another name")
    return name.upper()
