"""Train and compress the network, rebuild and calibrate the case base, and rewrite the figures."""

import argparse
import subprocess
import sys

from models.training.compress import SHIPPED, TRAINED, VIEWS, compress
from models.training.samples import load_split
from models.training.train import add_training_options, train

parser = argparse.ArgumentParser(description=__doc__)
add_training_options(parser)

if __name__ == "__main__":
    options = parser.parse_args()
    samples = load_split(options.data, "train")
    train(samples, options, TRAINED)
    views = min(3 * options.views, VIEWS)
    compress(TRAINED, samples, SHIPPED, views, options.student_backbone)
    # Each in a process of its own, which reads the files that the one before has written.
    for module, folder in (("build_cases", "train"), ("calibrate", "val"), ("figures", "")):
        subprocess.run(
            [sys.executable, "-m", f"models.{module}", options.data / folder], check=True
        )
