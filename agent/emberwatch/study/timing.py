"""What extractors and distances cost on this machine."""

import timeit
from collections.abc import Callable, Sequence
from functools import partial
from statistics import mean

import numpy as np
from threadpoolctl import threadpool_limits

from emberwatch.descriptors.distances import Distance
from emberwatch.descriptors.extractor import Extractor, Pixels

# The paper times its distances on vectors of this length.
VECTOR_LENGTH = 256
_CASES = 10_000


def extraction_ms(extractor: Extractor, views: Sequence[Pixels]) -> float:
    """For one picture, once it is decoded."""
    return 1000 * mean(_best_seconds(partial(extractor.of_view, view)) for view in views)


def comparison_ns(distance: Distance) -> float:
    """For one pair of vectors, as part of a search through many."""
    cases = np.random.default_rng(0).integers(0, 256, (_CASES, VECTOR_LENGTH), np.uint8)
    with threadpool_limits(1):
        return 1e9 * _best_seconds(partial(distance.prepare(cases), cases[0])) / _CASES


def _best_seconds(work: Callable[[], object]) -> float:
    """The quickest of a few tries, as other programs can only add to it."""
    return min(timeit.repeat(work, number=1, repeat=4))
