"""Holds the shipped network and case base to the figures in their model card."""

import re
from pathlib import Path

import numpy as np
import pytest

from emberwatch import Detector, Sensitivity
from emberwatch.cases.views import read_view
from emberwatch.descriptors.embedding import EXTRACTOR, Maps
from emberwatch.descriptors.onnx_network import open_network
from emberwatch.detection.voting import BalancedVoters
from models.figures import accuracy
from models.figures.rates import wilson_interval
from models.training.samples import load_split

CARD = Path(__file__).parents[2] / "models" / "README.md"
# Processors round differently, which can tip a picture at the threshold.
SLACK = 2


def counts(table):
    return [int(count) for count in re.findall(r"\((\d+)/", table)]


def stated(name):
    return re.search(rf"<!-- {name} -->(.*?)<!-- end -->", CARD.read_text("utf-8"), re.DOTALL)[1]


def test_the_model_card_is_true_of_the_test_split(data):
    detector = Detector()
    judged = accuracy.judged_files(detector, data / "fire", load_split(data / "fire", "test"))
    levels = counts(accuracy.by_level(detector, {"test": judged}))
    assert levels == pytest.approx(counts(stated("levels"))[:9], abs=SLACK)
    assert counts(accuracy.details(judged)) == pytest.approx(counts(stated("details")), abs=SLACK)


def test_skipping_a_foregone_vote_adds_no_error_on_val(data, monkeypatch):
    detector = Detector(explain=False)
    files = sorted((data / "fire" / "val").glob("*/*"))
    judged = [(file.parent.name != "none", detector.judge(file)) for file in files]
    skipped = [(burns, judgement) for burns, judgement in judged if not judgement.neighbours]
    assert len(skipped) > 0.75 * len(files)
    monkeypatch.setattr(BalancedVoters, "foregone", lambda self, look: None)
    for burns, judgement in skipped:
        voted = detector.judge_image(judgement.image)
        for threshold in map(detector.threshold, Sensitivity):
            assert (judgement.score >= threshold) in (voted.score >= threshold, burns)


def test_compression_keeps_the_vectors_near_those_that_journals_hold(data):
    files = sorted((data / "fire" / "val").glob("*/*"))[::5]
    views = [read_view(file) for file in files]
    trained = open_network(CARD.with_name("fire-trained.onnx"))
    outputs = (trained.run(None, {"pixels": view[None]}) for view in views)
    stored = np.float32([Maps(cells[0], features[0]).vector() for cells, features in outputs])
    fresh = np.float32([EXTRACTOR.of_view(view) for view in views])
    distances = np.linalg.norm(fresh[:, None] - stored, axis=2)
    assert np.median(distances.diagonal()) < 0.15 * np.median(distances)


def test_wilson_interval_matches_known_values():
    assert wilson_interval(0, 10) == pytest.approx((0, 0.2775), abs=1e-4)
    assert wilson_interval(50, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
