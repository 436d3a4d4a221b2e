"""Where each species was photographed, as a soft prior on a new photo's species."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from emberwatch.leaves.svm import Array
from emberwatch.verdicts import Place

# About 11 km, so that a model which is passed on does not give away a garden or a rare tree.
_DECIMALS = 1
# At about 100 km, as a share of the Earth's radius, half of a sighting's support is gone.
_REACH = 100 / 6371
# Trees grow where nobody has photographed them, so place counts at most five to one.
_LEAST_WEIGHT = 0.2


@dataclass(frozen=True)
class Ranges:
    """Rows of (species number, latitude, longitude)."""

    sightings: Array

    @classmethod
    def of(cls, species: Array, places: Sequence[Place | None]) -> Self:
        rows = [(number, *place) for number, place in zip(species, places, strict=True) if place]
        return cls(np.unique(np.round(np.reshape(rows, (-1, 3)), _DECIMALS), axis=0))

    def applied(self, probabilities: Array, place: Place | None) -> Array:
        """A species with no sighting is weighted as the average one."""
        if place is None or not len(self.sightings):
            return probabilities
        apart = np.linalg.norm(_on_globe(self.sightings[:, 1:]) - _on_globe(place), axis=-1)
        nearness = np.zeros(len(probabilities))
        np.maximum.at(nearness, self.sightings[:, 0].astype(int), 1 / (1 + (apart / _REACH) ** 2))
        nearness[nearness == 0] = nearness[nearness > 0].mean()
        weighted = probabilities * (_LEAST_WEIGHT + (1 - _LEAST_WEIGHT) * nearness)
        return np.asarray(weighted / weighted.sum())


def _on_globe(degrees: Array | Place) -> Array:
    latitude, longitude = np.radians(degrees).T
    ring = np.cos(latitude)
    return np.stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)], axis=-1)
