"""Makes leaf.onnx and leaf-scene.onnx from two pretrained networks; nothing is trained here.

Needs torch, timm and onnx: python -m models.leaves.export_networks
"""

from pathlib import Path

import timm
import torch
from torch import Tensor, nn

from emberwatch.paths import shipped_file
from emberwatch.pictures.picture import VIEW_SIDE
from models.training.half_weights import halve_weights

TRANSFORMER = "vit_tiny_patch16_224.augreg_in21k_ft_in1k"
CONVOLUTIONS = "mobilenetv3_large_100.ra_in1k"
# The transformer is cut here. Its early blocks see veins and teeth, and serve a cut-out leaf as
# well as all twelve would; the late ones are needed only for a whole scene.
EARLY_BLOCKS = 7


class LeafNetwork(nn.Module):
    def __init__(self, transformer: nn.Module, convolutions: nn.Module) -> None:
        super().__init__()
        self.transformer, self.convolutions = transformer, convolutions

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        image, network = pixels.permute(0, 3, 1, 2).float() / 255, self.transformer
        tokens = network._pos_embed(network.patch_embed(_normalised(image, network)))
        appearance, tokens = _read_blocks(network, tokens, range(EARLY_BLOCKS))
        return torch.cat([appearance, self._texture(image)]), tokens

    def _texture(self, image: Tensor) -> Tensor:
        """Each channel's mean and spread, in three middle stages."""
        network, readings = self.convolutions, []
        maps = network.blocks[:2](network.bn1(network.conv_stem(_normalised(image, network))))
        for stage in network.blocks[2:5]:
            maps = stage(maps)
            mean = maps.mean((2, 3))
            readings += [mean, ((maps * maps).mean((2, 3)) - mean * mean).clamp(min=0).sqrt()]
        return torch.cat(readings, dim=1)[0]


class SceneNetwork(nn.Module):
    def __init__(self, transformer: nn.Module) -> None:
        super().__init__()
        self.transformer = transformer

    def forward(self, tokens: Tensor) -> Tensor:
        depths = range(EARLY_BLOCKS, len(self.transformer.blocks))
        return _read_blocks(self.transformer, tokens, depths)[0]


def _read_blocks(network: nn.Module, tokens: Tensor, depths: range) -> tuple[Tensor, Tensor]:
    """The class token and the mean patch after the last block, and two and four before it."""
    readings = []
    for depth in depths:
        tokens = network.blocks[depth](tokens)
        if depths[-1] - depth in (0, 2, 4):
            normed = network.norm(tokens)[0]
            readings += [normed[0], normed[1:].mean(0)]
    return torch.cat(readings), tokens


def _normalised(image: Tensor, network: nn.Module) -> Tensor:
    mean, spread = (torch.tensor(network.pretrained_cfg[key]) for key in ("mean", "std"))
    return (image - mean[:, None, None]) / spread[:, None, None]


def _write(network: nn.Module, example: Tensor, names: list[str], path: Path) -> None:
    """`names` are the input's, then the outputs'."""
    options = {"input_names": names[:1], "output_names": names[1:], "opset_version": 17}
    torch.onnx.export(network.eval(), (example,), path, dynamo=False, **options)
    halve_weights(path)


def export(folder: Path) -> None:
    transformer = timm.create_model(TRANSFORMER, pretrained=True)
    leaf = LeafNetwork(transformer, timm.create_model(CONVOLUTIONS, pretrained=True))
    pixels = torch.zeros(1, VIEW_SIDE, VIEW_SIDE, 3, dtype=torch.uint8)
    _write(leaf, pixels, ["pixels", "embedding", "tokens"], folder / "leaf.onnx")
    scene = SceneNetwork(transformer)
    _write(scene, leaf(pixels)[1], ["tokens", "embedding"], folder / "leaf-scene.onnx")


if __name__ == "__main__":
    export(shipped_file("leaf.onnx").parent)
