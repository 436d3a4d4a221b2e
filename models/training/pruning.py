"""Thins the wide middle of each block, where many channels only repeat what others say."""

from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.training.integer_layers import Block, Gate, Layer
from models.training.integer_network import IntegerNetwork

# The channels that each wide block keeps: fewest where a cut saves the most time for the least
# change in the logits. In sixteens, which onnxruntime's fast depthwise kernel needs.
WIDTHS = (64, 64, 112, 96, 224, 96, 80, 80, 400, 336, 480, 288, 288, 512)
Moments = dict[nn.Module, Tensor]


def wide_blocks(network: IntegerNetwork) -> list[Block]:
    return [*network.early, *network.late, network.from_late]


@torch.no_grad()
def prune(network: IntegerNetwork, views: Tensor, widths: Sequence[int] = WIDTHS) -> None:
    moments = input_moments(network, views)
    for block, width in zip(wide_blocks(network), widths, strict=True):
        thin(block, width, moments)


def input_moments(network: IntegerNetwork, views: Tensor) -> Moments:
    """For each layer that reads a wide map, the sums of products of its inputs and a constant."""
    moments: Moments = defaultdict(int)

    def gather(reader: nn.Module, given: tuple[Tensor]) -> None:
        rows = functional.pad(given[0].permute(0, 2, 3, 1).flatten(0, 2), (0, 1), value=1)
        moments[reader] += (rows.T @ rows).double()

    readers = [reader for block in wide_blocks(network) for reader in _readers(block)]
    hooks = [reader.register_forward_pre_hook(gather) for reader in readers]
    for batch in views.split(32):
        network(batch)
    for hook in hooks:
        hook.remove()
    return moments


def thin(block: Block, width: int, moments: Moments) -> None:
    *middle, last = block.parts
    kept = _most_needed(last, moments[last], width)
    for reader in _readers(block):
        _read_only(reader, kept, moments[reader])
    for part in middle:
        writer = part.excite if isinstance(part, Gate) else part
        writer.assign(writer.weight[kept], writer.bias[kept])


def _readers(block: Block) -> list[Layer]:
    return [block.parts[-1], *(part.squeeze for part in block.parts if isinstance(part, Gate))]


def _with_ridge(moments: Tensor, share: float) -> Tensor:
    return moments + (share * moments.diag() + 1e-6 * moments.diag().mean()).diag()


def _most_needed(reader: Layer, moments: Tensor, count: int) -> Tensor:
    """Drops one channel after another: each time the one that the rest can best stand in for."""
    weight = functional.pad(reader.weight.flatten(1).double(), (0, 1))
    inverse = torch.linalg.inv(_with_ridge(moments, 1e-4))
    kept = torch.ones(len(inverse) - 1, dtype=torch.bool, device=weight.device)
    for _ in range(len(kept) - count):
        losses = (weight.square().sum(0) / inverse.diag())[:-1]
        dropped = losses.where(kept, torch.inf).argmin()
        row = inverse[dropped] / inverse[dropped, dropped]
        weight = weight - weight[:, dropped, None] * row
        inverse = inverse - inverse[:, dropped, None] * row
        kept[dropped] = False
    return kept


def _read_only(reader: Layer, kept: Tensor, moments: Tensor) -> None:
    """The dropped inputs' weights go to the kept inputs that predict them."""
    known = functional.pad(kept, (0, 1), value=True)
    weight = torch.cat([reader.weight.flatten(1), reader.bias[:, None]], 1).double()
    standing_in = torch.linalg.solve(
        _with_ridge(moments[known][:, known], 1e-3), moments[known][:, ~known]
    )
    weight = (weight[:, known] + weight[:, ~known] @ standing_in.T).float()
    reader.assign(weight[:, :-1, None, None], weight[:, -1])
