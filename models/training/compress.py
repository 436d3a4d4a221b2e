"""Makes the network that ships from the trained one: thinner, and in 8-bit integers."""

import argparse
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from emberwatch.descriptors.onnx_network import open_network
from emberwatch.paths import shipped_file
from models.training.augment import Augmenter
from models.training.fit import DEVICE, Views, by_rate, softened_difference, steps
from models.training.integer_export import export_integers
from models.training.integer_layers import Layer
from models.training.integer_network import IntegerNetwork
from models.training.networks import STUDENT, Reading, Student
from models.training.pruning import prune
from models.training.resume import resume
from models.training.samples import Sample, load_split

TRAINED = Path(__file__).parents[1] / "fire-trained.onnx"
VIEWS, RATE = 300_000, 1.5e-3
_BATCH = 32
_VIEWS_FOR_PRUNING, _VIEWS_FOR_RANGES = 1536, 192
_opened = cache(open_network)


class ReadViews(Views):
    """Each view with the trained network's two maps of it."""

    def __init__(self, trained: Path, augmenter: Augmenter, count: int, workers: int) -> None:
        super().__init__(augmenter, count, seed=30, workers=workers)
        self.trained = trained

    def __getitem__(self, index: int) -> tuple[np.ndarray, ...]:
        pixels, *_ = super().__getitem__(index)
        cells, features = _opened(self.trained).run(None, {"pixels": pixels[None]})
        return pixels, cells[0], features[0]


def compress(
    trained: Path, samples: Sequence[Sample], out: Path, count: int, backbone: str = STUDENT
) -> None:
    augmenter = Augmenter(samples, hard=True)
    examples = Views(augmenter, _VIEWS_FOR_PRUNING, seed=77, workers=0).stacked()
    student = Student(backbone)
    resume(student, trained, examples[:96])
    network = IntegerNetwork(student)
    prune(network, examples)
    network.start_rounding(examples[:_VIEWS_FOR_RANGES])
    _imitate(network, ReadViews(trained, augmenter, count, os.cpu_count() or 1))
    export_integers(network.cpu(), out)


def _imitate(network: IntegerNetwork, views: ReadViews) -> None:
    """Wins back most of what pruning and rounding have cost."""
    network.to(DEVICE, memory_format=torch.channels_last)
    # On a CPU, these would take a third of the time.
    depthwise = (part for part in network.modules() if isinstance(part, Layer) and part.depthwise)
    for part in (network.early[:2], *depthwise):
        part.requires_grad_(False)

    # Not in bfloat16, which would move values by as much as a whole step.
    @torch.autocast(DEVICE, enabled=False)
    def loss_of(pixels: Tensor, cells: Tensor, features: Tensor) -> Tensor:
        return imitation_loss(network(pixels), cells, features)

    groups = [group | {"weight_decay": 0} for group in by_rate(network.named_parameters(), rate_of)]
    for _ in steps(groups, views.batches(_BATCH), loss_of):
        pass


def imitation_loss(reading: Reading, cells: Tensor, features: Tensor) -> Tensor:
    """The features count too, so that stored vectors stay comparable."""
    unlike = 1 - functional.cosine_similarity(reading.features, features).mean()
    return softened_difference(reading.cells, cells) + 3 * unlike


def rate_of(name: str) -> float:
    """The float layers' weights are a tenth the size of the others' filters."""
    return RATE / 10 if name.startswith(("features", "head")) else RATE


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with train/, index.csv and boxes.csv")
    parser.add_argument("--trained", type=Path, default=TRAINED)
    parser.add_argument("--out", type=Path, default=shipped_file("fire.onnx"))
    parser.add_argument("--views", type=int, default=VIEWS)
    parser.add_argument("--student-backbone", default=STUDENT)
    options = parser.parse_args()
    samples = load_split(options.data, "train")
    compress(options.trained, samples, options.out, options.views, options.student_backbone)
