"""The space in which leaves are compared, and how far a leaf lies from each species in it."""

from dataclasses import dataclass

import numpy as np

from emberwatch.leaves.svm import Array

# In standard deviations: a torn edge or a bad cut may push a few numbers far out.
_LIMIT = 2.5


@dataclass(frozen=True)
class Scale:
    """Gives each number the same spread, and each group of numbers its weight."""

    mean: Array
    spread: Array
    weights: Array

    def applied(self, vectors: Array) -> Array:
        """A missing number counts as average."""
        scores = np.nan_to_num((vectors - self.mean) / self.spread)
        return np.asarray(np.clip(scores, -_LIMIT, _LIMIT) * self.weights, np.float32)


@dataclass(frozen=True)
class Space:
    scale: Scale
    # (species, numbers): the mean of each species' scaled vectors.
    centres: Array
    # (numbers, axes) along which species differ and single leaves do not; no axes keeps all.
    axes: Array

    def points(self, vectors: Array) -> Array:
        return self._projected(self.scale.applied(vectors))

    def strangeness(self, vector: Array, species: int) -> Array:
        """The distance from a species' centre in all the numbers, and along the axes.

        The first is large for what is no leaf, the second for a leaf of another species.
        """
        offset = self.scale.applied(vector) - self.centres[species]
        return np.array([np.linalg.norm(offset), np.linalg.norm(self._projected(offset))])

    def _projected(self, scaled: Array) -> Array:
        return scaled @ self.axes if self.axes.size else scaled
