"""The trained student, laid out anew in layers that can be rounded to 8 bits."""

from collections.abc import Iterable
from itertools import chain

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

from models.training.fronts import ExactFront, QuickFront
from models.training.integer_layers import Activation, Block, Gate, Layer, Rounding
from models.training.networks import Reading, Student

_CLIPPED_SHARE = 3e-5
_ACTIVATIONS = {nn.ReLU: Activation.RELU, nn.Hardswish: Activation.HARD_SWISH}


class IntegerNetwork(nn.Module):
    """Computes as the student does until `start_rounding`, unless it has the `quick` front."""

    @torch.no_grad()
    def __init__(self, student: Student, quick: bool) -> None:
        super().__init__()
        *_, stages = student.eval().early
        blocks = _blocks(stages[1:])
        self.front = QuickFront(student) if quick else ExactFront(student, blocks[0])
        self.early, self.late = blocks[1:], _blocks(student.late[:-1])
        joint_norm, _, spread, mix, mix_norm, _, self.features = student.merge
        from_early, from_late = (_layer(student.from_early, joint_norm), student.from_late)
        gain = (joint_norm.weight / (joint_norm.running_var + joint_norm.eps).sqrt())[:, None]
        weight, bias = from_late.weight * gain[..., None, None], from_late.bias * gain[:, 0]
        [last] = student.late[-1]
        context = [_layer(last.conv, last.bn1), Layer(weight, bias, Activation.NONE)]
        self.from_early, self.from_late = from_early, Block(context, residual=False)
        self.joined = Rounding(floor=0)
        merge = [_layer(spread), _layer(mix, mix_norm, Activation.RELU)]
        self.merge = Block(merge, residual=False)
        # This and `features` stay in floats: their rounding would show in every score.
        self.head = student.head

    def forward(self, pixels: Tensor) -> Reading:
        early = self.early(self.front(pixels))
        deep = self.late(early)
        context = functional.interpolate(self.from_late(deep), scale_factor=2.0)
        features = self.features(self.merge(self.joined(self.from_early(early) + context)))
        return Reading(self.head(features), features, deep)

    @torch.no_grad()
    def start_rounding(self, views: Tensor) -> None:
        """`views` show how large each layer's values get. A second call changes nothing."""
        if self.joined.step:
            return
        hooks = [
            part.register_forward_pre_hook(lambda part, given: part.fit(*given, _CLIPPED_SHARE))
            for part in self.modules()
            if isinstance(part, Rounding) and not part.step
        ]
        self(views)
        for hook in hooks:
            hook.remove()


def _layer(
    conv: nn.Conv2d, norm: nn.Module | None = None, activation: Activation = Activation.NONE
) -> Layer:
    """timm keeps a layer's activation inside its normalisation."""
    if norm is not None:
        conv = fuse_conv_bn_eval(conv, norm)
        activation = _ACTIVATIONS.get(type(getattr(norm, "act", None)), activation)
    bias = torch.zeros(len(conv.weight)) if conv.bias is None else conv.bias
    return Layer(conv.weight, bias, activation, conv.stride[0])


def _blocks(stages: Iterable[nn.Sequential]) -> nn.Sequential:
    return nn.Sequential(*map(_block, chain.from_iterable(stages)))


def _block(block: nn.Module) -> Block:
    """One of timm's: a layer that widens, a depthwise one, perhaps a gate, and one that narrows."""
    convs = [part for part in block.children() if isinstance(part, nn.Conv2d)]
    norms = [part for part in block.children() if isinstance(part, nn.BatchNorm2d)]
    parts: list[Layer | Gate] = list(map(_layer, convs, norms))
    if not isinstance(gate := block.se, nn.Identity):
        squeeze = _layer(gate.conv_reduce, activation=Activation.RELU)
        parts.insert(-1, Gate(squeeze, _layer(gate.conv_expand)))
    return Block(parts, block.has_skip)
