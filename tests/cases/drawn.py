"""Small pictures that differ from each other in colour and in layout."""

import numpy as np
from PIL import Image


def drawn(seed, size=(160, 120)):
    random = np.random.default_rng(seed)
    patches = random.integers(0, 256, 3) + random.normal(0, 50, (6, 8, 3))
    coarse = Image.fromarray(patches.clip(0, 255).astype(np.uint8))
    return coarse.resize(size, Image.Resampling.BICUBIC)


def saved(path, seed, size=(160, 120)):
    path.parent.mkdir(parents=True, exist_ok=True)
    drawn(seed, size).save(path, "PNG" if path.suffix == ".png" else "JPEG")
    return path
