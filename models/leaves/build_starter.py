"""Trains the starter model: python -m models.leaves.build_starter DATA/leaves/uci-leaf"""

import sys
from dataclasses import replace

from emberwatch.leaves.identifier import STARTER_MODEL
from emberwatch.leaves.model_file import save_model
from emberwatch.study.leaf_training import train

CREDIT = (
    "Trained on the Leaf data set of Silva, Marçal and Almeida da Silva, "
    "UCI Machine Learning Repository, CC BY 4.0."
)

if __name__ == "__main__":
    training = train(sys.argv[1])
    save_model(replace(training.model, credit=CREDIT), STARTER_MODEL)
    print(training.as_json())
