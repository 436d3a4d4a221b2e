"""Tries one training recipe, leaving whole sources out to see how it does on unknown ones."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from emberwatch.pictures.view import view_of
from models.training.fit import DEVICE, half_precision
from models.training.hardships import hardships
from models.training.networks import picture_logits
from models.training.samples import Sample, load_split
from models.training.train import add_training_options, train

LEFT_OUT = {"indoor", "continuous", "amos", "cctvpeople", "imagen", "fogstorm"}


@torch.no_grad()
def alarm_logits(network: torch.nn.Module, samples: Sequence[Sample]) -> np.ndarray:
    views = np.stack([view_of(Image.fromarray(sample.pixels)) for sample in samples])
    with half_precision():
        batches = torch.from_numpy(views).split(128)
        logits = [picture_logits(network(batch.to(DEVICE)).cells)[:, 2] for batch in batches]
    return torch.cat(logits).cpu().numpy()


def report(name: str, network: torch.nn.Module, sets: dict[str, list[Sample]]) -> None:
    """Errors of the network's own head, at the threshold that gives 2% false alarms on `val`."""
    threshold = None
    for title, samples in sets.items():
        logits, labels = alarm_logits(network, samples), np.array([s.label for s in samples])
        own = np.quantile(logits[labels == "none"], 0.98)
        threshold = own if threshold is None else threshold
        quiet = {label: np.mean(logits[labels == label] <= threshold) for label in set(labels)}
        print(
            f"{name:9} {title:16} missed fire {quiet.get('fire', np.nan):5.1%}"
            f"  smoke {quiet.get('smoke', np.nan):5.1%}  false {1 - quiet['none']:5.1%}"
            f"  missed at 2% false {np.mean(logits[labels != 'none'] <= own):5.1%}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_training_options(parser)
    parser.add_argument("out", type=Path, help="where to write the student")
    parser.add_argument("--leave-out", nargs="*", default=LEFT_OUT, metavar="SOURCE")
    options = parser.parse_args()

    samples = load_split(options.data, "train")
    sets = dict(hardships(load_split(options.data, "val")))
    if options.leave_out:
        sets["left-out sources"] = [s for s in samples if s.source in options.leave_out]
    kept = [sample for sample in samples if sample.source not in options.leave_out]
    for name, network in train(kept, options, options.out).items():
        report(name, network, sets)


if __name__ == "__main__":
    main()
