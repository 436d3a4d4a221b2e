"""Writes the student as ONNX, in floats."""

import copy
from pathlib import Path

import torch
from torch import Tensor, nn

from emberwatch.pictures.picture import VIEW_SIDE
from models.training.half_weights import halve_weights
from models.training.networks import Student


class Maps(nn.Module):
    """Only the maps: pooling is left to the detector, which may set some cells aside."""

    def __init__(self, student: Student) -> None:
        super().__init__()
        self.student = copy.deepcopy(student).to("cpu", memory_format=torch.contiguous_format)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        reading = self.student(pixels)
        return reading.cells, reading.features


def export(student: Student, path: Path) -> None:
    example = torch.zeros(1, VIEW_SIDE, VIEW_SIDE, 3, dtype=torch.uint8)
    torch.onnx.export(
        Maps(student).eval(),
        (example,),
        path,
        input_names=["pixels"],
        output_names=["cells", "features"],
        dynamic_axes={"pixels": {1: "height", 2: "width"}},
        opset_version=17,
        dynamo=False,
    )
    halve_weights(path)
