"""The training loops."""

import math
import re
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader, Dataset

from models.training.augment import Augmenter
from models.training.networks import (
    EMBEDDING_WIDTH,
    TEACHER_WIDTH,
    Reading,
    Student,
    Teacher,
    picture_logits,
)
from models.training.targets import targets

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
WARM_UP = 0.07
Loss = Callable[..., Tensor]


class Views(Dataset):
    """`count` augmented views, each fixed by the seed and its index."""

    def __init__(self, augmenter: Augmenter, count: int, seed: int, workers: int) -> None:
        self.augmenter, self.count, self.seed, self.workers = augmenter, count, seed, workers

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> tuple[np.ndarray, ...]:
        sample = self.augmenter.draw(np.random.default_rng([self.seed, index]))
        return sample.pixels, *targets(sample)

    def stacked(self) -> Tensor:
        return torch.tensor(np.stack([self[index][0] for index in range(self.count)]))

    def batches(self, size: int) -> DataLoader:
        cv2.setNumThreads(0)
        return DataLoader(self, size, num_workers=self.workers, pin_memory=DEVICE == "cuda")


def half_precision() -> torch.autocast:
    return torch.autocast(DEVICE, torch.bfloat16, enabled=DEVICE == "cuda")


def _cross_entropy(logits: Tensor, truth: Tensor, positive_weight: float = 0.0) -> Tensor:
    known, truth = ~truth.isnan(), truth.nan_to_num()
    weights = known * (1 + positive_weight * truth)
    return functional.binary_cross_entropy_with_logits(logits.float(), truth, weights)


def label_loss(reading: Reading, picture: Tensor, cells: Tensor) -> Tensor:
    pooled = _cross_entropy(picture_logits(reading.cells), picture)
    return pooled + 2 * _cross_entropy(reading.cells, cells, positive_weight=2)


def softened_difference(cells: Tensor, wanted: Tensor) -> Tensor:
    """Between two networks' logits, for whole pictures and cell by cell."""
    heat = 2.0
    pairs = (picture_logits(cells), picture_logits(wanted)), (cells, wanted.float())
    return heat**2 * sum(_cross_entropy(a / heat, (b / heat).sigmoid()) for a, b in pairs)


def steps(
    groups: list[dict[str, Any]], batches: DataLoader, loss_of: Loss, seconds: float = math.inf
) -> Iterator[float]:
    """One cycle of AdamW, yielding the share done. It is hurried to end within `seconds`."""
    optimiser = torch.optim.AdamW(groups, weight_decay=0.03, fused=True)
    peaks = [group["lr"] for group in groups]
    parameters = [parameter for group in groups for parameter in group["params"]]
    start, reported = time.monotonic(), 0.0
    for step, batch in enumerate(batches):
        done = max((step + 0.5) / len(batches), (time.monotonic() - start) / seconds)
        if done >= 1:
            break
        for group, peak in zip(optimiser.param_groups, peaks, strict=True):
            group["lr"] = peak * min(done / WARM_UP, 1) * (1 + math.cos(math.pi * done)) / 2
        with half_precision():
            loss = loss_of(*(part.to(DEVICE, non_blocking=True) for part in batch))
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(parameters, 2.0)
        optimiser.step()
        if done > reported + 0.1:
            reported = done
            print(f"{done:.0%}, {step * len(batch[0]):,} views, loss {loss.item():.3f}", flush=True)
        yield done


def _rate_by_depth(name: str) -> float:
    """Early layers barely move, so the teacher keeps what it knew of everyday things."""
    if name.startswith("head"):
        return 1e-3
    layer = re.search(r"layers\.(\d+)", name)
    depth = int(layer[1]) + 1 if layer else 0 if "embeddings" in name else 12
    return 6e-5 * 0.8 ** (12 - depth)


def by_rate(named: Iterable[tuple[str, Tensor]], rate_of: Callable[[str], float]) -> list[dict]:
    groups: dict[float, list[Tensor]] = {}
    for name, parameter in named:
        groups.setdefault(rate_of(name), []).append(parameter)
    return [{"params": parameters, "lr": rate} for rate, parameters in groups.items()]


def fit_teacher(teacher: Teacher, batches: DataLoader) -> Teacher:
    teacher.to(DEVICE).train()

    def loss_of(pixels: Tensor, picture: Tensor, cells: Tensor) -> Tensor:
        return label_loss(teacher(pixels), picture, cells)

    for _ in steps(by_rate(teacher.named_parameters(), _rate_by_depth), batches, loss_of):
        pass
    return teacher.eval()


class Imitation(nn.Module):
    """How far the student is from the teacher, in verdicts and in what it sees in each cell."""

    def __init__(self, student: Student) -> None:
        super().__init__()
        self.from_features = nn.Conv2d(EMBEDDING_WIDTH, TEACHER_WIDTH, 1)
        self.from_deep = nn.Conv2d(student.deep_width, TEACHER_WIDTH, 1)

    def forward(self, student: Reading, teacher: Reading) -> Tensor:
        verdicts = softened_difference(student.cells, teacher.cells)
        seen = teacher.features - teacher.features.mean((0, 2, 3), keepdim=True)
        fine = functional.cosine_similarity(self.from_features(student.features), seen)
        coarse = functional.cosine_similarity(
            self.from_deep(student.deep), functional.avg_pool2d(seen, 2)
        )
        return verdicts + 1 - fine.mean() + 3 * (1 - coarse.mean())


def fit_student(
    student: Student, batches: DataLoader, teacher: Teacher | None, seconds: float, gently: bool
) -> Student:
    """Trains `student` in place, and returns the running average of its weights.

    `gently` halves the rate and leaves the first stages alone, for a student already trained.
    """
    parts = nn.ModuleDict({"student": student, "imitation": Imitation(student)})
    parts.to(DEVICE, memory_format=torch.channels_last).train()
    if gently:
        stem, norm, stages = student.early
        nn.ModuleList([stem, norm, stages[:3]]).requires_grad_(False).eval()
    decay = max(1 - 24 / len(batches), 0)
    average = AveragedModel(student, multi_avg_fn=get_ema_multi_avg_fn(decay**4), use_buffers=True)

    def loss_of(pixels: Tensor, picture: Tensor, cells: Tensor) -> Tensor:
        reading = student(pixels)
        loss = label_loss(reading, picture, cells)
        if teacher is None:
            return loss
        with torch.no_grad():
            taught = teacher(pixels)
        return 0.5 * loss + parts["imitation"](reading, taught)

    def rate_of(name: str) -> float:
        rate = 1.2e-3 if name.startswith(("student.early", "student.late")) else 3e-3
        return rate * (0.5 if gently else 1) * (batches.batch_size / 192) ** 0.5

    groups = by_rate(parts.named_parameters(), rate_of)
    for step, _ in enumerate(steps(groups, batches, loss_of, seconds)):
        if step % 4 == 0:
            average.update_parameters(student)
    student.eval()
    return average.module.eval()
