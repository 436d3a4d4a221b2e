"""Layers that compute as they will in 8-bit integers, so that training allows for the rounding."""

from enum import Enum, auto

import torch
from torch import Tensor, nn
from torch.nn import functional

# With all 8 bits, sums overflow on processors that have AVX2 but no VNNI.
_LARGEST_WEIGHT = 63
# Hard-swish and hard-sigmoid are flat below minus this, and straight above it.
KNEE = 3


class Activation(Enum):
    NONE = auto()
    RELU = auto()
    HARD_SWISH = auto()


class Rounding(nn.Module):
    """Rounds to `step * (byte - zero)`, once it has been fitted. Nothing is below `floor`."""

    def __init__(self, floor: float | None = None) -> None:
        super().__init__()
        self.floor, self.step, self.zero = floor, 0.0, 0

    def forward(self, values: Tensor) -> Tensor:
        if not self.step:
            return values if self.floor is None else values.clamp(min=self.floor)
        values = functional.hardtanh(values, -self.zero * self.step, (255 - self.zero) * self.step)
        # Unseen by the gradient, which passes as if nothing were rounded.
        values.detach().mul_(1 / self.step).round_().mul_(self.step)
        return values

    def fit(self, values: Tensor, clipped_share: float) -> None:
        """Rare spikes are left out, as they would coarsen everything else."""
        clipped, values = 1 + int(clipped_share * values.numel()), values.flatten()
        below, above = (max(float(side.topk(clipped).values[-1]), 0) for side in (-values, values))
        if self.floor is not None:
            below, above = -self.floor, max(above, -self.floor)
        self.span(below, above)

    def span(self, below: float, above: float) -> None:
        self.zero = int(255 * below / (below + above))
        self.step = below / self.zero if self.zero else above / 255


class Layer(nn.Module):
    """A convolution and its activation. Filters are learnt at one scale, and so at one pace."""

    def __init__(
        self, weight: Tensor, bias: Tensor, activation: Activation, stride: int = 1
    ) -> None:
        super().__init__()
        self.stride, self.activation = stride, activation
        self.depthwise = weight.shape[1] == 1
        floors = {Activation.RELU: 0, Activation.HARD_SWISH: -KNEE}
        self.sums = Rounding(floors.get(activation))
        self.out = Rounding() if activation is Activation.HARD_SWISH else self.sums
        self.assign(weight, bias)

    def assign(self, weight: Tensor, bias: Tensor) -> None:
        self.register_buffer("scales", weight.square().mean((1, 2, 3), True).sqrt() + 1e-8)
        self.filters, self.bias = nn.Parameter(weight / self.scales), nn.Parameter(bias.clone())

    @property
    def weight(self) -> Tensor:
        return self.filters * self.scales

    @property
    def groups(self) -> int:
        return len(self.filters) if self.depthwise else 1

    def forward(self, values: Tensor) -> Tensor:
        weight = self.weight
        if self.sums.step:
            weight = weight + (torch.mul(*self.integers()) - weight).detach()
        padding = weight.shape[-1] // 2
        sums = functional.conv2d(values, weight, self.bias, self.stride, padding, 1, self.groups)
        values = self.sums(sums)
        return values if self.out is self.sums else self.out(functional.hardswish(values))

    @torch.no_grad()
    def integers(self) -> tuple[Tensor, Tensor]:
        """Whole weights, and for each filter what 1 stands for."""
        weight = self.weight
        steps = weight.abs().amax((1, 2, 3), keepdim=True).clamp(min=1e-12) / _LARGEST_WEIGHT
        # Rounding running totals keeps each kernel's sum, so an edge filter stays blind to light.
        totals = functional.pad((weight / steps).flatten(2).cumsum(2).round(), (1, 0))
        return totals.diff().view(weight.shape), steps


class Gate(nn.Module):
    """Squeeze-and-excitation: the whole picture's averages turn each channel up or down."""

    def __init__(self, squeeze: Layer, excite: Layer) -> None:
        super().__init__()
        self.averages, self.squeeze, self.excite, self.out = Rounding(), squeeze, excite, Rounding()
        # Bytes that run from one knee to the other need only be read as 0 to 1.
        excite.sums.step, excite.sums.zero = 2 * KNEE / 256, 128

    def forward(self, values: Tensor) -> Tensor:
        averages = self.averages(values.mean((2, 3), keepdim=True))
        return self.out(values * functional.hardsigmoid(self.excite(self.squeeze(averages))))


class Block(nn.Module):
    """Parts in a row. With a `residual`, their result is added to the block's input."""

    def __init__(self, parts: list[Layer | Gate], residual: bool) -> None:
        super().__init__()
        self.parts, self.residual = nn.Sequential(*parts), Rounding() if residual else None

    def forward(self, values: Tensor) -> Tensor:
        return self.residual(values + self.parts(values)) if self.residual else self.parts(values)
