"""Halves an ONNX file by storing its weights as float16."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

SMALLEST_WORTH_HALVING = 1024


def halve_weights(path: Path) -> None:
    """Rewrite the file. onnxruntime folds the casts at load, so it still computes in float32."""
    model = onnx.load(path)
    for tensor in model.graph.initializer:
        values, name = numpy_helper.to_array(tensor), tensor.name
        if values.dtype == np.float32 and values.size >= SMALLEST_WORTH_HALVING:
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            cast = helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, cast)
    # The exporter's notes hold stack traces, with the paths of the machine that made the file.
    for node in model.graph.node:
        node.ClearField("doc_string")
        node.ClearField("metadata_props")
    onnx.checker.check_model(model)
    onnx.save(model, path)
