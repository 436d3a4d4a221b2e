"""Writes a network as ONNX in 8-bit integers, rounded just as it was in training."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import NodeProto, TensorProto, helper, numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from models.training.fronts import PIXEL_STEP, PIXEL_ZERO, ExactFront, QuickFront
from models.training.integer_layers import KNEE, Activation, Block, Gate, Layer, Rounding
from models.training.integer_network import IntegerNetwork

# onnxruntime's own domain, for the operators that standard ONNX lacks in integers.
_RUNTIME = "com.microsoft"


class _Bytes(NamedTuple):
    """A tensor in the graph, and what its bytes stand for."""

    name: str
    step: float
    zero: int


def export_integers(network: IntegerNetwork, path: Path) -> None:
    graph = _Graph()
    front = graph.quick_front if isinstance(network.front, QuickFront) else graph.exact_front
    early = graph.through(network.early, front(network.front))
    context = graph.doubled(graph.through(network.from_late, graph.through(network.late, early)))
    joined = graph.combined(
        "Add", graph.through(network.from_early, early), context, network.joined
    )
    merged = graph.add("DequantizeLinear", *graph.inputs(graph.through(network.merge, joined)))
    graph.float_conv(network.features, merged, "features")
    graph.float_conv(network.head, "features", "cells")
    onnx.save(graph.model(), path)


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().cpu().numpy()


class _Graph:
    def __init__(self) -> None:
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str, output: str = "", **attributes: object) -> str:
        output = output or f"x{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, values: ArrayLike, dtype: type[np.generic]) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def meaning(self, of: Rounding | _Bytes) -> tuple[str, str]:
        return self.constant(of.step, np.float32), self.constant(of.zero, np.uint8)

    def inputs(self, x: _Bytes) -> tuple[str, ...]:
        return x.name, *self.meaning(x)

    def through(self, part: nn.Module, x: _Bytes) -> _Bytes:
        if isinstance(part, Layer):
            return self._layer(part, x)
        if isinstance(part, Gate):
            return self._gated(part, x)
        if isinstance(part, Block):
            result = self.through(part.parts, x)
            return self.combined("Add", x, result, part.residual) if part.residual else result
        for each in part.children():
            x = self.through(each, x)
        return x

    def exact_front(self, front: ExactFront) -> _Bytes:
        planes = self.add("Transpose", "pixels", perm=(0, 3, 1, 2))
        planes = self.add("Cast", planes, to=TensorProto.FLOAT)
        planes = self.add("Sub", planes, self.constant(_array(front.mean), np.float32))
        stem = self.add("HardSwish", self.float_conv(front.stem, planes))
        spread = self.add("Relu", self.float_conv(front.spread, stem))
        total = self.add("Add", self.float_conv(front.mix, spread), stem)
        name = self.add("QuantizeLinear", total, *self.meaning(front.entry))
        return self.through(front.last, _Bytes(name, front.entry.step, front.entry.zero))

    def quick_front(self, front: QuickFront) -> _Bytes:
        """Four pixels of a row pass for one of twelve channels, which onnxruntime reads faster."""
        first = front.parts[0]
        fours = self.add("Reshape", "pixels", self.constant((0, 0, -1, 12), np.int64))
        x = _Bytes(self.add("Transpose", fours, perm=(0, 3, 1, 2)), PIXEL_STEP, PIXEL_ZERO)
        # The kernel's five columns are the last two of one four, and the first three of the next.
        weight = functional.pad(first.integers()[0], (2, 1)).unflatten(3, (2, 4))
        weight = weight.permute(0, 4, 1, 2, 3).flatten(1, 2)
        x = self._conv(first, weight, x, strides=(4, 1), pads=(2, 1, 2, 0))
        return self.through(front.parts[1:], x)

    def combined(self, operator: str, a: _Bytes, b: _Bytes, out: Rounding) -> _Bytes:
        return self._rounded(out, f"QLinear{operator}", *self.inputs(a), *self.inputs(b))

    def doubled(self, x: _Bytes) -> _Bytes:
        scales = self.constant((1, 1, 2, 2), np.float32)
        modes = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        return x._replace(name=self.add("Resize", x.name, "", scales, **modes))

    def float_conv(self, conv: nn.Conv2d, x: str, output: str = "") -> str:
        weight, bias = (self.constant(_array(each), np.float32) for each in conv.parameters())
        shape = {"strides": conv.stride, "pads": conv.padding * 2, "group": conv.groups}
        return self.add("Conv", x, weight, bias, output=output, **shape)

    def model(self) -> onnx.ModelProto:
        pixels = helper.make_tensor_value_info(
            "pixels", TensorProto.UINT8, ["views", "height", "width", 3]
        )
        outputs = [
            helper.make_tensor_value_info(
                name, TensorProto.FLOAT, ["views", None, "rows", "columns"]
            )
            for name in ("cells", "features")
        ]
        graph = helper.make_graph(self._nodes, "fire", [pixels], outputs, self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def _layer(self, layer: Layer, x: _Bytes) -> _Bytes:
        weight, _ = layer.integers()
        pads = [weight.shape[-1] // 2] * 4
        return self._conv(layer, weight, x, strides=[layer.stride] * 2, pads=pads)

    def _conv(self, layer: Layer, weight: Tensor, x: _Bytes, **shape: Sequence[int]) -> _Bytes:
        """A ReLU needs no node: where byte 0 stands for 0, nothing lower can be stored."""
        steps, bias = _array(layer.integers()[1]), _array(layer.bias)
        # A dead filter's step is so fine that its bias would not fit in 32 bits.
        steps = np.maximum(steps.ravel(), np.abs(bias) / x.step / 2**24)
        name = self.add(
            "QLinearConv",
            *self.inputs(x),
            self.constant(_array(weight), np.int8),
            self.constant(steps, np.float32),
            self.constant(np.zeros(len(steps)), np.int8),
            *self.meaning(layer.sums),
            self.constant(np.round(bias / (steps * x.step)), np.int32),
            group=layer.groups,
            **shape,
        )
        sums = _Bytes(name, layer.sums.step, layer.sums.zero)
        if layer.activation is not Activation.HARD_SWISH:
            return sums
        # Byte 0 is the lower knee, so capping the bytes at the upper one gives the hard-sigmoid.
        capped = self.add("Clip", name, "", self.constant(2 * sums.zero, np.uint8))
        return self.combined("Mul", sums, _Bytes(capped, sums.step / (2 * KNEE), 0), layer.out)

    def _gated(self, gate: Gate, x: _Bytes) -> _Bytes:
        averages = self._rounded(
            gate.averages, "QLinearGlobalAveragePool", *self.inputs(x), channels_last=0
        )
        sums = self.through(gate.excite, self.through(gate.squeeze, averages))
        return self.combined("Mul", x, _Bytes(sums.name, sums.step / (2 * KNEE), 0), gate.out)

    def _rounded(self, out: Rounding, operator: str, *inputs: str, **attributes: object) -> _Bytes:
        name = self.add(operator, *inputs, *self.meaning(out), domain=_RUNTIME, **attributes)
        return _Bytes(name, out.step, out.zero)
