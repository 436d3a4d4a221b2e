"""Puts an exported network's weights back into a student, to train it further."""

from pathlib import Path

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from models.training.networks import Student


def _layers(path: Path, kind: str) -> list[list[Tensor]]:
    """The weights of each layer of this kind, in the order in which they run."""
    graph = onnx.load(path).graph
    weights = {
        tensor.name.removesuffix(".half"): torch.tensor(numpy_helper.to_array(tensor)).float()
        for tensor in graph.initializer
    }
    return [[weights[name] for name in n.input[1:]] for n in graph.node if n.op_type == kind]


@torch.no_grad()
def resume(student: Student, path: Path, views: Tensor) -> None:
    """Export folds each normalisation into the convolution before it. `views` unfolds them."""
    convolutions, [unfolded] = iter(_layers(path, "Conv")), _layers(path, "BatchNormalization")
    folded_biases: list[Tensor] = []

    def restore(layer: nn.Module, inputs: tuple[Tensor]) -> None:
        if isinstance(layer, nn.Conv2d):
            weight, *bias = next(convolutions)
            layer.weight.copy_(weight)
            if layer.bias is None:
                folded_biases[:] = bias
            else:
                layer.bias.copy_(*bias)
        elif isinstance(layer, nn.BatchNorm2d):
            variance, mean = torch.var_mean(inputs[0], (0, 2, 3))
            values = unfolded
            if layer is not student.merge[0]:
                values = [(variance + layer.eps).sqrt(), mean + folded_biases[0], mean, variance]
            targets = (layer.weight, layer.bias, layer.running_mean, layer.running_var)
            for target, value in zip(targets, values, strict=True):
                target.copy_(value)

    hooks = [layer.register_forward_pre_hook(restore) for layer in student.modules()]
    student.eval()(views)
    for hook in hooks:
        hook.remove()
