"""Footage staged from the `val` pictures, so that the camera rules meet more than a few clips."""

import csv
import random
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image

from benchmarks.timing import DATA
from emberwatch.verdicts import Box
from tests.support.footage import licking

PICTURES = DATA / "fire"


def pictures(label: str, count: int, seed: int = 0) -> list[Image.Image]:
    paths = random.Random(seed).sample(sorted((PICTURES / "val" / label).iterdir()), count)
    return [Image.open(path).convert("RGB") for path in paths]


def wide_scene(seed: int) -> Image.Image:
    """1080p with detail everywhere: twelve ordinary pictures side by side."""
    scene = Image.new("RGB", (1920, 1080))
    for index, picture in enumerate(pictures("none", 12, seed)):
        scene.paste(picture.resize((480, 360)), (index % 4 * 480, index // 4 * 360))
    return scene


class Outbreak(NamedTuple):
    """A picture with soft edges, and the pixels in it of its flame or plume."""

    picture: Image.Image
    box: tuple[int, int, int, int]

    def at(self, time: float) -> Image.Image:
        picture = self.picture.copy()
        picture.paste(licking(picture.crop(self.box), time), self.box)
        return picture


def outbreaks(label: str, area: float) -> Iterator[Outbreak]:
    """Pictures in a fixed random order, scaled so that their one boxed region is `area` pixels."""
    with (PICTURES / "boxes.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["class"] == label]
    boxes_in = Counter(row["file"] for row in rows)
    rows = [r for r in rows if r["file"].startswith(f"val/{label}/") and boxes_in[r["file"]] == 1]
    random.Random(0).shuffle(rows)
    for row in rows:
        x, y, width, height = (float(row[key]) for key in ("cx", "cy", "w", "h"))
        if 0.03 < width * height < 0.5:
            picture = Image.open(PICTURES / row["file"]).convert("RGB")
            scale = (area / (width * height * picture.width * picture.height)) ** 0.5
            picture = picture.resize([round(scale * side) for side in picture.size])
            box = Box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
            yield Outbreak(_feathered(picture), box.in_pixels(picture.size))


def _feathered(image: Image.Image) -> Image.Image:
    x, y = np.meshgrid(*(np.linspace(-1, 1, side) for side in image.size))
    alpha = np.clip(8 * (1 - np.maximum(np.abs(x), np.abs(y))), 0, 1)
    image.putalpha(Image.fromarray((255 * alpha).astype(np.uint8)))
    return image
