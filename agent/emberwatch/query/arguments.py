"""SQL's untyped values as what the functions need, or an error that says what was expected."""

import json
import math
from contextlib import suppress
from functools import lru_cache

import numpy as np

from emberwatch.descriptors.default import DEFAULT_DESCRIPTOR
from emberwatch.descriptors.descriptor import Descriptor
from emberwatch.descriptors.extractor import Extractor, Vector
from emberwatch.pictures.picture import VIEW_SIDE
from emberwatch.query.binding import QueryError
from emberwatch.query.journal_file import Ids


def is_list(value: object) -> bool:
    return isinstance(value, str) and value.startswith("[") and value.rstrip().endswith("]")


@lru_cache(64)
def as_descriptor(value: object) -> Descriptor:
    return Descriptor.parse(DEFAULT_DESCRIPTOR if value is None else str(value))


def as_count(value: object) -> int:
    """Text is taken too, since that is what a parameter from a command line is."""
    number = _number(value)
    if not (number >= 1 and number.is_integer()):
        raise QueryError(f"k must be a whole number, 1 or more, not {_shown(value)}")
    return int(number)


def as_radius(value: object) -> float:
    if math.isnan(number := _number(value)):
        raise QueryError(f"the radius must be a number, not {_shown(value)}")
    return number


def as_ids(value: object) -> Ids:
    with suppress(ValueError, TypeError, OverflowError):
        if is_list(value):
            return np.array(json.loads(str(value)), np.int64).ravel()
    raise QueryError("the pictures to search must be given as json_group_array(id)")


def as_vector(value: object) -> Vector:
    try:
        vector = np.array(json.loads(str(value)), np.float64)
    except (ValueError, TypeError, OverflowError):
        vector = np.empty(0)
    if vector.ndim != 1 or not vector.size or not np.isfinite(vector).all():
        raise QueryError(f"{_shown(value)} is not a vector, which is a JSON list of numbers")
    return vector


def as_vectors(value: object, descriptor: Descriptor) -> dict[str, Vector]:
    """A vector standing in for a picture, which it can under a descriptor of one extractor."""
    vector, (extractor, *others) = as_vector(value), descriptor.extractors
    if others:
        raise QueryError(f"one vector is not enough for {descriptor}: give a picture")
    if len(vector) != _length(extractor):
        raise QueryError(f"{extractor.name} has {_length(extractor)} values, not {len(vector)}")
    return {extractor.name: vector}


@lru_cache(64)
def _length(extractor: Extractor) -> int:
    return len(extractor.of_view(np.zeros((VIEW_SIDE, VIEW_SIDE, 3), np.uint8)))


def _number(value: object) -> float:
    try:
        return float(str(value))
    except ValueError:
        return math.nan


def _shown(value: object) -> str:
    return "NULL" if value is None else f"{value!r:.60}"
