"""What peer detectors do: `cv2.imread`, `cv2.resize` and MobileNetV3-Small, on one thread."""

from pathlib import Path

import cv2
import numpy as np
import onnxruntime
from onnx import NodeProto, TensorProto, helper, numpy_helper

SIDE = 224
# Kernel, expanded and output channels, squeeze channels (0 is none), activation, stride.
# The network of Howard et al. 2019, with batch normalisation folded in as an export leaves it.
_BLOCKS = [
    (3, 16, 16, 8, "Relu", 2),
    (3, 72, 24, 0, "Relu", 2),
    (3, 88, 24, 0, "Relu", 1),
    (5, 96, 40, 24, "HardSwish", 2),
    (5, 240, 40, 64, "HardSwish", 1),
    (5, 240, 40, 64, "HardSwish", 1),
    (5, 120, 48, 32, "HardSwish", 1),
    (5, 144, 48, 40, "HardSwish", 1),
    (5, 288, 96, 72, "HardSwish", 2),
    (5, 576, 96, 144, "HardSwish", 1),
    (5, 576, 96, 144, "HardSwish", 1),
]


class Baseline:
    def __init__(self) -> None:
        cv2.setNumThreads(1)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            mobilenet_v3_small(), options, providers=["CPUExecutionProvider"]
        )

    def judge(self, path: Path) -> np.ndarray:
        pixels = cv2.resize(cv2.imread(str(path)), (SIDE, SIDE))
        batch = pixels.transpose(2, 0, 1)[None].astype(np.float32, order="C") / 255
        return self._session.run(None, {"pixels": batch})[0]


def mobilenet_v3_small(classes: int = 2) -> bytes:
    """The untrained network, as an ONNX file's bytes."""
    graph = _Graph()
    x = graph.add("HardSwish", graph.conv("pixels", 16, kernel=3, stride=2))
    for block in _BLOCKS:
        x = graph.bottleneck(x, *block)
    x = graph.add("GlobalAveragePool", graph.add("HardSwish", graph.conv(x, 576)))
    return graph.serialised(graph.conv(graph.add("HardSwish", graph.conv(x, 1024)), classes))


class _Graph:
    def __init__(self) -> None:
        self._nodes: list[NodeProto] = []
        self._weights: list[TensorProto] = []
        self._channels = {"pixels": 3}
        self._random = np.random.default_rng(0)

    def add(self, operation: str, *inputs: str, **attributes: object) -> str:
        name = f"x{len(self._nodes)}"
        self._nodes.append(helper.make_node(operation, inputs, [name], **attributes))
        self._channels[name] = self._channels[inputs[0]]
        return name

    def conv(self, x: str, channels: int, kernel: int = 1, stride: int = 1, groups: int = 1) -> str:
        weight = self._weight(channels, self._channels[x] // groups, kernel, kernel)
        shape = {"strides": [stride] * 2, "pads": [kernel // 2] * 4, "kernel_shape": [kernel] * 2}
        name = self.add("Conv", x, weight, self._weight(channels), group=groups, **shape)
        self._channels[name] = channels
        return name

    def bottleneck(
        self, x: str, kernel: int, wide: int, out: int, squeeze: int, activation: str, stride: int
    ) -> str:
        y = x if wide == self._channels[x] else self.add(activation, self.conv(x, wide))
        y = self.add(activation, self.conv(y, wide, kernel, stride, groups=wide))
        if squeeze:
            gate = self.add("Relu", self.conv(self.add("GlobalAveragePool", y), squeeze))
            y = self.add("Mul", y, self.add("HardSigmoid", self.conv(gate, wide), alpha=1 / 6))
        y = self.conv(y, out)
        return self.add("Add", x, y) if stride == 1 and out == self._channels[x] else y

    def serialised(self, output: str) -> bytes:
        pixels = helper.make_tensor_value_info("pixels", TensorProto.FLOAT, [1, 3, SIDE, SIDE])
        logits = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "baseline", [pixels], [logits], self._weights)
        opsets = [helper.make_opsetid("", 17)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()

    def _weight(self, *shape: int) -> str:
        # Scaled so that values stay ordinary: denormal floats would slow the baseline unfairly.
        values = self._random.normal(0, np.prod(shape[1:]) ** -0.5, shape).astype(np.float32)
        self._weights.append(numpy_helper.from_array(values, f"w{len(self._weights)}"))
        return self._weights[-1].name
