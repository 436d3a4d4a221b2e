"""The classifiers that the paper sets IB1 against, on the same vectors and folds."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from emberwatch.study.evaluation import Evaluation
from emberwatch.study.metrics import Tally
from emberwatch.study.progress import Progress
from emberwatch.study.threads import on_all_cores

# From a seed to a classifier. The tree splits and stops as C4.5 (the paper's J48) does.
RIVALS: dict[str, Callable[[int], Any]] = {
    "Naive Bayes": lambda seed: GaussianNB(),
    "Decision tree": lambda seed: DecisionTreeClassifier(
        criterion="entropy", min_samples_leaf=2, random_state=seed
    ),
    "Random forest": lambda seed: RandomForestClassifier(100, random_state=seed),
}


def rival_f_measures(evaluation: Evaluation, progress: Progress) -> dict[str, dict[str, float]]:
    """By extractor name, then by rival name."""
    data, seed = evaluation.data, evaluation.protocol.seed % 2**32

    def f_measure(pair: tuple[str, str]) -> float:
        vectors = data.matrices[pair[0]].astype(np.float32)
        # Naive Bayes divides by the variance, which is zero if all pictures have one vector.
        with np.errstate(all="ignore"):
            decided = cross_val_predict(
                RIVALS[pair[1]](seed), vectors, data.positive, cv=PredefinedSplit(data.folds)
            )
        return Tally.of(data.positive, decided).f_measure

    pairs = [(extractor, rival) for extractor in data.matrices for rival in RIVALS]
    scores = iter(on_all_cores(f_measure, pairs, "Other classifiers", progress))
    return {extractor: {rival: next(scores) for rival in RIVALS} for extractor in data.matrices}
