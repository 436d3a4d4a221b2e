"""The batched cross-validation against plain loops over the product's own search."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import f1_score

from emberwatch.cases.search import Index, majority
from emberwatch.descriptors.descriptor import Descriptor
from emberwatch.study.crossvalidation import RECALL_LEVELS, cross_validate
from emberwatch.study.dataset import Dataset
from emberwatch.study.protocol import Protocol

COUNT = 90


@pytest.fixture
def dataset():
    """Overlapping classes, with many ties in distance."""
    random = np.random.default_rng(0)
    positive = random.random(COUNT) < 0.4
    vectors = (random.integers(1, 6, (COUNT, 3)) + positive[:, None]).astype(np.uint8)
    rows = np.arange(COUNT)
    return Dataset(Path(), [Path()] * COUNT, [], positive, rows, rows % 5, {"CL": vectors}, {})


def neighbours(descriptor, data, row, cases, k):
    found = Index(descriptor, data.matrices).nearest(
        {"CL": data.matrices["CL"][row]}, k, np.flatnonzero(cases)
    )
    return data.positive[found.rows]


@pytest.mark.parametrize("text", ["CL/CB", "CL/EU", "CL/CH"])
@pytest.mark.parametrize("k", [1, 4, 7])
def test_both_forms_equal_ib1_picture_by_picture(dataset, text, k):
    descriptor, folds, truth = Descriptor.parse(text), dataset.folds, dataset.positive
    result = cross_validate(descriptor, dataset, Protocol(folds=5, k=k))
    usual = [neighbours(descriptor, dataset, row, folds != folds[row], k) for row in range(COUNT)]
    assert result.f_measure == pytest.approx(f1_score(truth, list(map(majority, usual))))
    votes = np.mean(usual, axis=1)
    assert result.auc == pytest.approx((np.sign(votes[truth, None] - votes[~truth]).mean() + 1) / 2)
    literal = [
        (truth[row], majority(neighbours(descriptor, dataset, row, folds == fold, k)))
        for fold in range(5)
        for row in np.flatnonzero(folds != fold)
    ]
    assert result.trained_on_one_fold.f_measure == pytest.approx(f1_score(*np.transpose(literal)))


def test_retrieval_precision_is_that_of_walking_down_each_ranking(dataset):
    descriptor, curves = Descriptor.parse("CL/CB"), []
    for row in np.flatnonzero(dataset.positive):
        hits = neighbours(
            descriptor, dataset, row, dataset.folds != dataset.folds[row], COUNT
        ).cumsum()
        reached = [np.argmax(hits / hits[-1] >= level - 1e-9) for level in RECALL_LEVELS]
        curves.append([hits[rank] / (rank + 1) for rank in reached])
    found = cross_validate(descriptor, dataset, Protocol(folds=5)).precisions
    assert found == pytest.approx(np.mean(curves, axis=0))


def test_negative_distances_rank_first(dataset):
    dataset.matrices["CL"][:] = 10 + 40 * dataset.positive[:, None] + np.arange(COUNT)[:, None] % 7
    result = cross_validate(Descriptor.parse("CL/KU"), dataset, Protocol(folds=5))
    assert result.votes.tolist() == [1] * COUNT


@pytest.mark.parametrize(("cases", "k"), [(1, 1), (2, 1), (18, 3), (90, 9), (200, 11), (9000, 11)])
def test_fewer_neighbours_vote_in_a_small_set(cases, k):
    assert Protocol().neighbours(cases) == k
