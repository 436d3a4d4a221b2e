"""Averages the weights of networks that were trained on from one another."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper


def average(paths: Sequence[Path], out: Path) -> None:
    models = [onnx.load(path) for path in paths]
    for tensors in zip(*(model.graph.initializer for model in models), strict=True):
        values = [numpy_helper.to_array(tensor) for tensor in tensors]
        mean = np.mean(values, axis=0, dtype=np.float64).astype(values[0].dtype)
        tensors[0].CopyFrom(numpy_helper.from_array(mean, tensors[0].name))
    onnx.save(models[0], out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="+", type=Path, help="repeat one to weigh it more")
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    average(options.networks, options.out)
