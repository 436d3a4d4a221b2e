"""What turns a picture into a vector of numbers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from emberwatch.errors import EmberwatchError

# Height x width x (red, green, blue).
Pixels: TypeAlias = NDArray[np.uint8]
Vector: TypeAlias = NDArray[Any]
# One vector a row.
Matrix: TypeAlias = NDArray[Any]


class DescriptorError(EmberwatchError):
    """A descriptor, extractor or distance is unknown, misspelt or misbehaving."""


@dataclass(frozen=True)
class Extractor:
    """Two readings of a picture, each a 1-D array of a fixed length.

    `extract` takes pixels of any size and gives the standard's values. `of_view` takes the
    224 x 224 view and gives the vector that is stored and compared; `version` changes whenever
    that vector would. `typical` holds, by distance name, how far apart two unrelated photos
    lie, which is the unit of a term in a weighted sum. Vectors of a `kindred` version lie near
    today's, and stand in for them where the picture is gone.
    """

    name: str
    version: str
    extract: Callable[[Pixels], Vector]
    of_view: Callable[[Pixels], Vector]
    typical: Mapping[str, float] = field(default_factory=dict, compare=False, repr=False)
    kindred: tuple[str, ...] = ()
