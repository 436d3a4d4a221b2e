"""Makes models/shipped/leaf.onnx from two pretrained networks; nothing is trained here.

Needs torch, timm and onnx: python -m models.leaves.export_network [OUT]
"""

import sys
from pathlib import Path

import timm
import torch
from torch import Tensor, nn

from emberwatch.paths import shipped_file
from emberwatch.pictures.picture import VIEW_SIDE
from models.training.half_weights import halve_weights

TRANSFORMER = "vit_tiny_patch16_224.augreg_in21k_ft_in1k"
CONVOLUTIONS = "mobilenetv3_large_100.ra_in1k"


class LeafNetwork(nn.Module):
    """Middle layers are read as well as the last: they still see veins and teeth."""

    def __init__(self) -> None:
        super().__init__()
        self.transformer = timm.create_model(TRANSFORMER, pretrained=True, num_classes=0)
        self.convolutions = timm.create_model(CONVOLUTIONS, pretrained=True, num_classes=0)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        image = pixels.permute(0, 3, 1, 2).float() / 255
        return self._appearance(image), self._texture(image)

    def _appearance(self, image: Tensor) -> Tensor:
        """The class token and the mean patch, after every second block from the fourth."""
        network, readings = self.transformer, []
        tokens = network._pos_embed(network.patch_embed(_normalised(image, network)))
        for depth, block in enumerate(network.blocks, start=1):
            tokens = block(tokens)
            if depth >= 4 and depth % 2 == 0:
                normed = network.norm(tokens)[0]
                readings += [normed[0], normed[1:].mean(0)]
        return torch.cat(readings)

    def _texture(self, image: Tensor) -> Tensor:
        """Each channel's mean and spread in three stages, over the image and its reflection."""
        network, readings = self.convolutions, []
        both = _normalised(torch.cat([image, image.flip(2)]), network)
        maps = network.blocks[:2](network.bn1(network.conv_stem(both)))
        for stage in network.blocks[2:5]:
            maps = stage(maps)
            mean = maps.mean((2, 3))
            spread = ((maps * maps).mean((2, 3)) - mean * mean).clamp(min=0).sqrt()
            readings += [mean.mean(0), spread.mean(0)]
        return torch.cat(readings)


def _normalised(image: Tensor, network: nn.Module) -> Tensor:
    mean, spread = (torch.tensor(network.pretrained_cfg[key]) for key in ("mean", "std"))
    return (image - mean[:, None, None]) / spread[:, None, None]


def export(path: Path) -> None:
    torch.onnx.export(
        LeafNetwork().eval(),
        (torch.zeros(1, VIEW_SIDE, VIEW_SIDE, 3, dtype=torch.uint8),),
        path,
        input_names=["pixels"],
        output_names=["appearance", "texture"],
        opset_version=17,
        dynamo=False,
    )
    halve_weights(path)


if __name__ == "__main__":
    export(Path(sys.argv[1]) if sys.argv[1:] else shipped_file("leaf.onnx"))
