"""Labelled pictures, with what is known about where their fire and smoke are."""

import csv
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

import numpy as np
from PIL import Image

from emberwatch.descriptors.extractor import Pixels
from emberwatch.verdicts import WHOLE, Box

KINDS = ("fire", "smoke")


class Known(Enum):
    BOXED = auto()  # the box is drawn around it
    SOMEWHERE = auto()  # it is somewhere in the box
    MAYBE = auto()  # it may be in the box


@dataclass(frozen=True)
class Region:
    kind: str
    box: Box
    known: Known = Known.BOXED


@dataclass(frozen=True)
class Sample:
    """Outside its regions, a sample holds neither fire nor smoke."""

    pixels: Pixels
    label: str
    source: str
    regions: tuple[Region, ...] = ()
    file: str = ""

    def with_pixels(self, pixels: Pixels) -> "Sample":
        return replace(self, pixels=pixels)

    def boxes(self, kind: str) -> list[Box]:
        return [r.box for r in self.regions if r.kind == kind and r.known is Known.BOXED]

    def largest_box(self, kind: str) -> Box | None:
        return max(self.boxes(kind), key=lambda box: box.area, default=None)


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def read_boxes(data: Path) -> dict[str, list[Region]]:
    regions = defaultdict(list)
    for row in read_table(data / "boxes.csv"):
        x, y, width, height = (float(row[key]) for key in ("cx", "cy", "w", "h"))
        edges = np.clip([x - width / 2, y - height / 2, x + width / 2, y + height / 2], 0, 1)
        if (box := Box(*edges.tolist())).area > 0:
            regions[row["file"]].append(Region(row["class"], box))
    return regions


def complete_regions(label: str, boxed: list[Region]) -> tuple[Region, ...]:
    """Add what the label implies: on a fire picture, no smoke box does not mean no smoke."""
    kinds, regions = {region.kind for region in boxed}, list(boxed)
    if label in KINDS and label not in kinds:
        regions.append(Region(label, WHOLE, Known.SOMEWHERE))
    if label == "fire" and "smoke" not in kinds:
        regions.append(Region("smoke", WHOLE, Known.MAYBE))
    return tuple(regions)


def load_split(data: Path, split: str) -> list[Sample]:
    """Decode one split of a folder that has `index.csv` and `boxes.csv`."""
    boxes = read_boxes(data)

    def load(row: dict[str, str]) -> Sample:
        with Image.open(data / row["file"]) as image:
            pixels = np.asarray(image.convert("RGB"))
        regions = complete_regions(row["label"], boxes[row["file"]])
        return Sample(pixels, row["label"], row["source"], regions, row["file"])

    rows = [row for row in read_table(data / "index.csv") if row["file"].startswith(f"{split}/")]
    with ThreadPoolExecutor() as pool:
        return list(pool.map(load, rows))
