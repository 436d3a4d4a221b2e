"""Makes the two networks that ship from the trained one: thinner, and in 8-bit integers."""

import argparse
import math
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from emberwatch.descriptors.onnx_network import open_network
from emberwatch.paths import shipped_file
from models.training.augment import Augmenter
from models.training.fit import DEVICE, Views, by_rate, label_loss, softened_difference, steps
from models.training.fronts import front_of
from models.training.integer_export import export_integers
from models.training.integer_network import IntegerNetwork
from models.training.networks import STUDENT, Student
from models.training.pruning import prune
from models.training.resume import resume
from models.training.samples import Sample, load_split

TRAINED = Path(__file__).parents[1] / "fire-trained.onnx"
SHIPPED = shipped_file("fire.onnx").parent
VIEWS = 1_000_000
_BATCH, _RATE = 64, 1.1e-3
_FRONT_BATCH, _FRONT_RATE, _FRONT_SHARE = 8, 4e-2, 0.025
_VIEWS_FOR_PRUNING, _VIEWS_FOR_RANGES = 1536, 192
# As a share of the imitation.
_ROUNDING_FROM = 0.85
_opened = cache(open_network)


class ReadViews(Views):
    """Each view with the trained network's two maps of it, and then what its labels say.

    The maps are averaged with those of its mirror image, which makes a steadier thing to imitate.
    """

    def __init__(self, trained: Path, augmenter: Augmenter, count: int, workers: int) -> None:
        super().__init__(augmenter, count, seed=30, workers=workers)
        self.trained = trained

    def __getitem__(self, index: int) -> tuple[np.ndarray, ...]:
        pixels, *labels = super().__getitem__(index)
        plain, mirrored = (
            _opened(self.trained).run(None, {"pixels": view[None]})
            for view in (pixels, pixels[:, ::-1])
        )
        maps = ((a[0] + b[0, ..., ::-1]) / 2 for a, b in zip(plain, mirrored, strict=True))
        return pixels, *maps, *labels


def compress(
    trained: Path, samples: Sequence[Sample], folder: Path, count: int, backbone: str = STUDENT
) -> None:
    """The network for closer looks has less to relearn, so it gets a quarter of `count` views."""
    augmenter, workers = Augmenter(samples, hard=True), os.cpu_count() or 1
    examples = Views(augmenter, _VIEWS_FOR_PRUNING, seed=77, workers=0).stacked()
    for name, quick, share in (("fire.onnx", True, 1), ("fire-closer.onnx", False, 1 / 4)):
        student = Student(backbone)
        resume(student, trained, examples[:96])
        network = IntegerNetwork(student, quick).to(DEVICE)
        if quick:
            front_views = Views(augmenter, math.ceil(_FRONT_SHARE * count), 29, workers)
            _fit_front(network, student.to(DEVICE), front_views)
        prune(network, examples.to(DEVICE))
        views = ReadViews(trained, augmenter, math.ceil(share * count), workers)
        _imitate(network, views, examples[:_VIEWS_FOR_RANGES].to(DEVICE))
        export_integers(network.cpu(), folder / name)


def _fit_front(network: IntegerNetwork, student: Student, views: Views) -> None:
    def loss_of(pixels: Tensor, *_: Tensor) -> Tensor:
        with torch.no_grad():
            wanted = front_of(student)(student.normalised(pixels)).float()
        return functional.mse_loss(network.front(pixels).float(), wanted) / wanted.var()

    for _ in steps(_groups(network.front, _FRONT_RATE), views.batches(_FRONT_BATCH), loss_of):
        pass


def _imitate(network: IntegerNetwork, views: ReadViews, examples: Tensor) -> None:
    """Wins back most of what each change costs."""

    # Not in bfloat16, which would move rounded values by as much as a whole step.
    @torch.autocast(DEVICE, enabled=False)
    def loss_of(pixels: Tensor, cells: Tensor, features: Tensor, *labels: Tensor) -> Tensor:
        reading = network(pixels)
        # The features count too, so that stored vectors stay comparable.
        unlike = 1 - functional.cosine_similarity(reading.features, features).mean()
        errors = label_loss(reading, *labels)
        return softened_difference(reading.cells, cells) + 3 * unlike + errors / 2

    network.to(memory_format=torch.channels_last)
    for done in steps(_groups(network, _RATE), views.batches(_BATCH), loss_of):
        if done > _ROUNDING_FROM:
            network.start_rounding(examples)
    network.start_rounding(examples)  # for a run too short to get that far


def _groups(part: nn.Module, rate: float) -> list[dict]:
    """Other weights are a tenth the size of filters."""
    groups = by_rate(part.named_parameters(), lambda name: rate if "filters" in name else rate / 10)
    return [group | {"weight_decay": 0} for group in groups]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with train/, index.csv and boxes.csv")
    parser.add_argument("--trained", type=Path, default=TRAINED)
    parser.add_argument("--out", type=Path, default=SHIPPED, metavar="FOLDER")
    parser.add_argument("--views", type=int, default=VIEWS)
    parser.add_argument("--student-backbone", default=STUDENT)
    options = parser.parse_args()
    samples = load_split(options.data, "train")
    compress(options.trained, samples, options.out, options.views, options.student_backbone)
