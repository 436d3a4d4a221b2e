"""Trains the teacher, then the student, and writes the student as ONNX."""

import argparse
import math
import os
from collections.abc import Sequence
from pathlib import Path

import torch

from models.training.augment import Augmenter
from models.training.export import export
from models.training.fit import DEVICE, Views, fit_student, fit_teacher
from models.training.networks import STUDENT, TEACHER, Student, Teacher
from models.training.resume import resume
from models.training.samples import Sample


def add_training_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=Path, help="a folder with train/, val/, test/, index.csv and boxes.csv")
    add("--views", type=int, default=400_000, help="how many the student sees")
    add("--minutes", type=float, default=math.inf, help="the most that the student may take")
    add("--teacher-views", type=int, default=115_000, help="how many the teacher sees; 0 for none")
    add("--teacher-file", type=Path, help="keeps the trained teacher, to reuse it")
    add("--student-backbone", default=STUDENT)
    add("--teacher-backbone", default=TEACHER)
    add("--resume", type=Path, metavar="ONNX", help="train this network further, more gently")
    add("--plain", action="store_true", help="augment with crops, zooms and tints only")
    add("--batch", type=int, default=256, help="the student's; the teacher takes half")
    add("--workers", type=int, default=os.cpu_count())
    add("--seed", type=int, default=0)


def _teacher(augmenter: Augmenter, options: argparse.Namespace) -> Teacher:
    teacher, kept = Teacher(options.teacher_backbone), options.teacher_file
    if kept and kept.exists():
        teacher.load_state_dict(torch.load(kept, map_location="cpu"))
    else:
        views = Views(augmenter, options.teacher_views, 2 * options.seed, options.workers)
        fit_teacher(teacher, views.batches(options.batch // 2))
        if kept:
            torch.save(teacher.state_dict(), kept)
    return teacher.to(DEVICE, torch.bfloat16 if DEVICE == "cuda" else torch.float32).eval()


def train(
    samples: Sequence[Sample], options: argparse.Namespace, out: Path
) -> dict[str, torch.nn.Module]:
    """Returns the networks by name. The one written to `out` is "averaged"."""
    torch.manual_seed(options.seed)
    augmenter = Augmenter(samples, hard=not options.plain)
    teacher = _teacher(augmenter, options) if options.teacher_views else None
    student = Student(options.student_backbone)
    views = Views(augmenter, options.views, 2 * options.seed + 1, options.workers)
    if options.resume:
        resume(student, options.resume, Views(augmenter, 64, views.seed, workers=0).stacked())
    batches, seconds = views.batches(options.batch), 60 * options.minutes
    averaged = fit_student(student, batches, teacher, seconds, gently=bool(options.resume))
    export(averaged, out)
    return ({"teacher": teacher} if teacher else {}) | {"last": student, "averaged": averaged}
