"""Asking a trained one-against-one RBF SVM, in numpy, with LIBSVM's arithmetic."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# LIBSVM holds each pair's probability this far from 0 and 1.
_LEAST_PROBABILITY = 1e-7


@dataclass(frozen=True)
class Machine:
    """Laid out as in LIBSVM. Pairs of classes run (0, 1), (0, 2) ... (1, 2) ..."""

    gamma: float
    # (vectors, dimensions), class after class, with `counts` of each.
    support: Array
    counts: Array
    # (classes - 1, vectors): each vector's weight against each of the other classes.
    coefficients: Array
    intercepts: Array
    # Platt's sigmoid, the same for all pairs: LIBSVM's probA is -slope, and its probB is 0.
    slope: float = 1.0

    def decisions(self, point: Array) -> Array:
        """(classes, classes): positive where the row's class beats the column's."""
        kernel = np.exp(-self.gamma * np.square(self.support - point).sum(axis=1, dtype=float))
        starts = np.cumsum(self.counts) - self.counts
        sums = np.add.reduceat(self.coefficients * kernel, starts, axis=1)
        first, second = self._pairs
        upper = np.zeros((len(self.counts),) * 2)
        upper[first, second] = sums[second - 1, first] + sums[first, second] + self.intercepts
        return upper - upper.T

    def probabilities(self, point: Array) -> Array:
        return self.probabilities_from(self.decisions(point))

    def probabilities_from(self, decisions: Array) -> Array:
        wins = (1 + np.tanh(self.slope * decisions / 2)) / 2
        return couple(np.clip(wins, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))

    @cached_property
    def _pairs(self) -> tuple[Array, ...]:
        return np.triu_indices(len(self.counts), 1)


def couple(wins: Array) -> Array:
    """Class probabilities from those of pairs, by the second method of Wu, Lin and Weng (2004).

    Solved by LIBSVM's sweeps and stopped by its rule: the exact optimum can lie 0.003 away.
    """
    count = len(wins)
    quadratic = -wins * wins.T
    np.fill_diagonal(quadratic, np.square(wins).sum(axis=0) - np.square(wins.diagonal()))
    shares = np.full(count, 1 / count)
    for _ in range(max(100, count)):
        pulls = quadratic @ shares
        if np.abs(pulls - shares @ pulls).max() < 0.005 / count:
            break
        shares = _swept(quadratic, shares, float(shares @ pulls))
    return shares


def _swept(quadratic: Array, shares: Array, value: float) -> Array:
    """LIBSVM rescales after every step. Keeping the total instead gives the same, far sooner."""
    shares, total = shares.copy(), 1.0
    for index, (row, own) in enumerate(zip(quadratic, quadratic.diagonal().tolist(), strict=True)):
        pull = float(row.dot(shares))
        step = (value / total - pull) / own
        shares[index] += step
        value += step * (step * own + 2 * pull)
        total += step
    return shares / total
