from dataclasses import replace

import numpy as np
import pytest
from sklearn.svm import SVC

from emberwatch.leaves.svm import couple
from emberwatch.study.leaf_fitting import fit_slope, machine_of


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("slope", [0.5, 8, 40])
@pytest.mark.parametrize("classes", [2, 3, 10, 100])
def test_probabilities_are_libsvms(classes, slope):
    random = np.random.default_rng(classes)
    labels = np.repeat(np.arange(classes), random.integers(3, 8, classes))
    points = 0.3 * random.normal(size=(classes, 6))[labels] + random.normal(
        0, 0.1, (len(labels), 6)
    )
    # scikit-learn wraps LIBSVM itself; only its sigmoids are replaced by ours.
    libsvm = SVC(C=8, gamma=2, probability=True).fit(points, labels)
    libsvm._probA[:], libsvm._probB[:] = -slope, 0
    machine = replace(machine_of(libsvm), slope=slope)
    queries = np.vstack([points[:10], random.normal(0, 0.3, (20, 6))])
    ours = [machine.probabilities(query) for query in queries]
    np.testing.assert_allclose(ours, libsvm.predict_proba(queries), atol=1e-4)


def test_coupling_recovers_the_probabilities_behind_consistent_pairs():
    truth = np.array([0.5, 0.3, 0.15, 0.05])
    np.testing.assert_allclose(
        couple(truth[:, None] / np.add.outer(truth, truth)), truth, atol=0.01
    )


def test_the_fitted_slope_is_the_one_that_made_the_outcomes():
    random = np.random.default_rng(0)
    sizes = random.uniform(0, 2, (4000, 5))
    won = random.random(sizes.shape) < 1 / (1 + np.exp(-3 * sizes))
    assert fit_slope(np.where(won, sizes, -sizes)) == pytest.approx(3, rel=0.1)
