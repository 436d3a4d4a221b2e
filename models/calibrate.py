"""Fit the score's curve and each sensitivity's threshold on held-out pictures.

python -m models.calibrate FOLDER       FOLDER has fire/, smoke/ and none/, none of them cases
"""

import argparse
from dataclasses import asdict
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from emberwatch.cases.labels import parse_label
from emberwatch.cases.shipped import ShippedCases, update_case_base
from emberwatch.descriptors.default import DEFAULT_DESCRIPTOR
from emberwatch.descriptors.descriptor import Descriptor
from emberwatch.detection.look import Look
from emberwatch.detection.voting import BalancedVoters, Calibration, log_odds, probability
from emberwatch.pictures.files import labelled_files
from emberwatch.pictures.loading import load_picture
from emberwatch.pictures.picture import VIEW_SIDE
from emberwatch.verdicts import Sensitivity

# The share of held-out clear pictures on which each level may alarm.
FALSE_ALARMS = {Sensitivity.LOW: 0.004, Sensitivity.NORMAL: 0.014, Sensitivity.HIGH: 0.05}


def fit(margins: NDArray[np.float64], alarms: NDArray[np.bool_]) -> Calibration:
    curve = LogisticRegression(C=100).fit(margins[:, None], alarms)
    slope, intercept = float(curve.coef_[0, 0]), float(curve.intercept_[0])
    thresholds = {
        level: round(probability(slope * np.quantile(margins[~alarms], 1 - share) + intercept), 3)
        for level, share in FALSE_ALARMS.items()
    }
    return Calibration(slope, intercept, thresholds)


def calibrate(folder: Path) -> Calibration:
    """Stores the result in the shipped case base."""
    shipped, descriptor = ShippedCases(), Descriptor.parse(DEFAULT_DESCRIPTOR)
    uncalibrated = BalancedVoters(descriptor, shipped, Calibration(1, 0, {}))
    margins, alarms = [], []
    for label, files in labelled_files(folder).items():
        for file in files:
            query = Look(load_picture(file, VIEW_SIDE).image).query(descriptor.extractors)
            margins.append(log_odds(uncalibrated.vote(query).score))
            alarms.append(parse_label(label).alarms)
    calibration = fit(np.array(margins), np.array(alarms))
    update_case_base(shipped.path, meta={"calibration": asdict(calibration)})
    return calibration


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    print(calibrate(parser.parse_args().folder))
