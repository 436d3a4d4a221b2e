"""The small network that is compressed and shipped, and the large one that teaches it."""

from typing import NamedTuple

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import SiglipVisionModel

STUDENT = "mobilenetv3_large_100.ra_in1k"
TEACHER = "google/siglip-base-patch16-224"
EMBEDDING_WIDTH = 64
TEACHER_WIDTH = 768


class Reading(NamedTuple):
    cells: Tensor  # (batch, 2, rows, columns): fire and smoke logits
    features: Tensor  # (batch, width, rows, columns)
    deep: Tensor  # the backbone's last map


def picture_logits(cells: Tensor) -> Tensor:
    """(batch, 3) for fire, smoke and either. The strongest cells decide, however few they are."""
    flat = cells.float().flatten(2)
    kinds = (flat.softmax(2) * flat).sum(2)
    return torch.cat([kinds, kinds.logsumexp(1, keepdim=True)], 1)


def _cell_head(width: int) -> nn.Conv2d:
    head = nn.Conv2d(width, 2, 1)
    nn.init.normal_(head.weight, std=0.01)
    nn.init.constant_(head.bias, -2.0)
    return head


class Student(nn.Module):
    """Takes uint8 pictures (batch, height, width, 3) and judges cells of 16 pixels."""

    def __init__(self, backbone: str = STUDENT) -> None:
        super().__init__()
        base = timm.create_model(backbone, pretrained=True, drop_path_rate=0.05)
        stages = {info["reduction"]: info for info in base.feature_info}
        split = stages[16]["stage"]
        self.early = nn.Sequential(base.conv_stem, base.bn1, base.blocks[:split])
        self.late = base.blocks[split:]
        self.deep_width = stages[32]["num_chs"]
        self.from_early = nn.Conv2d(stages[16]["num_chs"], 96, 1)
        self.from_late = nn.Conv2d(self.deep_width, 96, 1)
        self.merge = nn.Sequential(
            nn.BatchNorm2d(96),
            nn.ReLU(),
            nn.Conv2d(96, 96, 3, padding=1, groups=96, bias=False),
            nn.Conv2d(96, 128, 1, bias=False),
            nn.BatchNorm2d(128),
            nn.ReLU(),
            nn.Conv2d(128, EMBEDDING_WIDTH, 1),
        )
        self.head = _cell_head(EMBEDDING_WIDTH)
        for name in ("mean", "std"):
            self.register_buffer(name, 255 * torch.tensor(base.pretrained_cfg[name])[:, None, None])

    def normalised(self, pixels: Tensor) -> Tensor:
        return (pixels.permute(0, 3, 1, 2).float() - self.mean) / self.std

    def forward(self, pixels: Tensor) -> Reading:
        early = self.early(self.normalised(pixels))
        deep = self.late(early)
        context = functional.interpolate(self.from_late(deep), scale_factor=2.0)
        features = self.merge(self.from_early(early) + context)
        return Reading(self.head(features), features, deep)


class Teacher(nn.Module):
    """A vision transformer that already knows fruit, lamps and clouds from smoke and flame."""

    def __init__(self, backbone: str = TEACHER) -> None:
        super().__init__()
        self.backbone = SiglipVisionModel.from_pretrained(
            backbone, dtype=torch.float32, vision_use_head=False
        )
        self.head = _cell_head(TEACHER_WIDTH)

    def forward(self, pixels: Tensor) -> Reading:
        tokens = self.backbone(pixels.permute(0, 3, 1, 2).float() / 127.5 - 1).last_hidden_state
        features = tokens.transpose(1, 2).unflatten(2, (pixels.shape[1] // 16, -1))
        return Reading(self.head(features), features, features)
