"""Labelled folders of drawn pictures, each of a scene of its own."""

import numpy as np
from PIL import Image

WARM, COOL, GREY = (1, 0.6, 0.3), (0.3, 0.6, 1), (1, 1, 1)


def blotches(seed, tint=GREY):
    noise = np.random.default_rng(seed).integers(0, 256, (12, 16, 3)) * tint
    return Image.fromarray(noise.astype(np.uint8)).resize((160, 120), Image.Resampling.BICUBIC)


def fill(folder, seeds, tint=GREY):
    folder.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        blotches(seed, tint).save(folder / f"{seed}.png")


def warm_and_cool(folder, count=12):
    fill(folder / "fire", range(count), WARM)
    fill(folder / "none", range(100, 100 + count), COOL)
    return folder
