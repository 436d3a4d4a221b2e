"""Two ways from a picture to the first map that has a quarter of its side."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

from models.training.integer_layers import Activation, Block, Layer, Rounding
from models.training.networks import Student

# What a byte of the picture stands for in a quick front.
PIXEL_STEP, PIXEL_ZERO = 1 / 64, 128
_WIDTH = 64


def front_of(student: Student) -> nn.Sequential:
    stem, norm, stages = student.early
    return nn.Sequential(stem, norm, stages[0][0], stages[1][0])


class ExactFront(nn.Module):
    """The student's own. All but `last` stays in floats: channels differ fiftyfold in range."""

    def __init__(self, student: Student, last: Block) -> None:
        super().__init__()
        stem, norm, first, _ = front_of(student)
        self.register_buffer("mean", student.mean)
        self.stem = fuse_conv_bn_eval(stem, norm)
        self.stem.weight /= student.std
        self.spread = fuse_conv_bn_eval(first.conv_dw, first.bn1)
        self.mix = fuse_conv_bn_eval(first.conv_pw, first.bn2)
        self.entry, self.last = Rounding(), last

    def forward(self, pixels: Tensor) -> Tensor:
        with torch.no_grad():
            stem = functional.hardswish(self.stem(pixels.permute(0, 3, 1, 2).float() - self.mean))
            values = self.entry(stem + self.mix(self.spread(stem).relu()))
        return self.last(values)


class QuickFront(Block):
    """Strides by four at once. It starts untrained, at about the student's level and spread."""

    def __init__(self, student: Student) -> None:
        goal = front_of(student)[-1].bn3
        shapes = (_WIDTH, 3, 5, 5), (_WIDTH, 1, 3, 3), (len(goal.bias), _WIDTH, 1, 1)
        first, spread, mix = (nn.init.kaiming_normal_(torch.empty(shape)) for shape in shapes)
        parts = [
            Layer(first, torch.zeros(_WIDTH), Activation.RELU, stride=4),
            Layer(spread, torch.zeros(_WIDTH), Activation.RELU),
            Layer(mix * goal.weight[:, None, None, None] / 2, goal.bias, Activation.NONE),
        ]
        super().__init__(parts, residual=False)

    def forward(self, pixels: Tensor) -> Tensor:
        return super().forward((pixels.permute(0, 3, 1, 2).float() - PIXEL_ZERO) * PIXEL_STEP)
