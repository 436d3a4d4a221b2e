"""Fitting the parts of a leaf model to vectors, and trying them on held-out ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve
from scipy.optimize import minimize_scalar
from sklearn.svm import SVC

from emberwatch.leaves.methods import Method
from emberwatch.leaves.reading import RECIPES, Recipe
from emberwatch.leaves.space import Scale, Space
from emberwatch.leaves.svm import Array, Machine

FOLDS = 5
# Added to the variance within species, along every direction.
_RIDGE = 2e-5


@dataclass(frozen=True)
class Examples:
    """Rows of vectors. The first `pictures` are the pictures'; any more, their mirror images'."""

    method: Method
    vectors: Array
    labels: Array
    pictures: int


@dataclass(frozen=True)
class Fold:
    """Pictures held out, and the space that was fitted without them."""

    held: Array
    space: Space
    points: Array


@dataclass(frozen=True)
class Trial:
    """How an SVM's settings did on each held-out picture."""

    cost: float
    gamma: float
    correct: Array
    # (pictures, species - 1): by how much the true species beat each other one.
    margins: Array
    # (pictures, 2): from the true species.
    strangeness: Array


def fit_space(vectors: Array, labels: Array, method: Method) -> Space:
    scale = _fit_scale(vectors, RECIPES[method])
    scaled = scale.applied(vectors)
    centres = np.stack([scaled[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
    if method is Method.PAPER:
        return Space(scale, centres, np.zeros((vectors.shape[1], 0), np.float32))
    return Space(scale, centres, _discriminant_axes(scaled - centres[labels], centres))


def _fit_scale(vectors: Array, recipe: Recipe) -> Scale:
    known = np.ma.masked_invalid(vectors)
    groups = np.split(known.std(axis=0).filled(0), np.cumsum(recipe.lengths)[:-1])
    # A number that hardly varies is mostly noise, and must not be blown up.
    spread = np.concatenate([group + 0.3 * np.median(group) + 1e-6 for group in groups])
    weights = np.repeat(recipe.weights / np.sqrt(recipe.lengths), recipe.lengths)
    return Scale(*np.array([known.mean(axis=0).filled(0), spread, weights], np.float32))


def _discriminant_axes(residuals: Array, centres: Array) -> Array:
    """Fisher's axes, scaled so that the species' centres lie about 1 from their middle."""
    apart = (centres - centres.mean(axis=0)).astype(np.float64)
    directions = _against_scatter(residuals.astype(np.float64), apart.T)
    sizes, mixes = np.linalg.eigh(apart @ directions)
    axes = directions @ mixes[:, 1:] / np.sqrt(np.maximum(sizes[1:], 1e-9))
    radius = np.sqrt(np.square(apart @ axes).sum(axis=1).mean())
    return np.asarray(axes / (radius or 1), np.float32)


def _against_scatter(residuals: Array, columns: Array) -> Array:
    """The inverse of the scatter within species times `columns`, by the smaller of two systems."""
    count, length = residuals.shape
    ridge = _RIDGE * count * np.eye(min(count, length))
    if count > length:
        return np.asarray(solve(residuals.T @ residuals + ridge, columns, assume_a="pos"))
    mixes = solve(residuals @ residuals.T + ridge, residuals @ columns, assume_a="pos")
    return np.asarray((columns - residuals.T @ mixes) / (_RIDGE * count))


def fit_machine(points: Array, labels: Array, cost: float, gamma: float) -> Machine:
    return machine_of(SVC(C=cost, gamma=gamma).fit(points, labels))


def machine_of(svc: SVC) -> Machine:
    # For two classes scikit-learn turns LIBSVM's signs around.
    sign = -1 if len(svc.classes_) == 2 else 1
    return Machine(
        float(svc.gamma),
        svc.support_vectors_.astype(np.float32),
        svc.n_support_,
        sign * svc.dual_coef_,
        sign * svc.intercept_,
    )


def deal_folds(examples: Examples) -> list[Fold]:
    """A mirror image is held out with its picture."""
    vectors, labels, method = examples.vectors, examples.labels, examples.method
    numbers = _fold_numbers(labels[: examples.pictures])
    masks = [
        np.resize(numbers == number, len(labels)) for number in np.unique(numbers[numbers >= 0])
    ]
    spaces = [fit_space(vectors[~held], labels[~held], method) for held in masks]
    return [Fold(held, s, s.points(vectors)) for held, s in zip(masks, spaces, strict=True)]


def _fold_numbers(labels: Array) -> Array:
    """Each species is cut in runs, since neighbours by name are often shots of one leaf.

    A species' only picture gets -1, and is never held out.
    """
    numbers = np.full(len(labels), -1)
    for label in np.flatnonzero(np.bincount(labels) > 1):
        own = np.flatnonzero(labels == label)
        numbers[own] = (np.arange(len(own)) * FOLDS // len(own) + label) % FOLDS
    return numbers


def try_settings(folds: Sequence[Fold], examples: Examples, cost: float, gamma: float) -> Trial:
    vectors, labels = examples.vectors, examples.labels
    correct, margins, strangeness = [], [], []
    for fold in folds:
        machine = fit_machine(fold.points[~fold.held], labels[~fold.held], cost, gamma)
        for index in np.flatnonzero(fold.held[: examples.pictures]):
            decisions, truth = machine.decisions(fold.points[index]), labels[index]
            correct.append(decisions.min(axis=1).argmax() == truth)
            margins.append(np.delete(decisions[truth], truth))
            strangeness.append(fold.space.strangeness(vectors[index], truth))
    return Trial(cost, gamma, np.array(correct), np.array(margins), np.array(strangeness))


def fit_slope(margins: Array) -> float:
    """Platt's fit, over all pairs at once.

    LIBSVM fits each pair alone, and with ten pictures a species its caution then caps every
    probability, however plain the case.
    """
    doubt = 1 / (margins.size + 2 * margins.shape[1])

    def loss(log_slope: float) -> float:
        logits = np.exp(log_slope) * margins
        return float((np.logaddexp(0, -logits) + doubt * logits).mean())

    return float(np.exp(minimize_scalar(loss, bounds=(-2, 6), method="bounded").x))
