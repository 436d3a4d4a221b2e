"""Large test photos, tiled from the test pictures so that they keep real detail."""

import random
from pathlib import Path

from PIL import Image

from benchmarks.timing import DATA

SIZES = {"640x480": (640, 480), "1080p": (1920, 1080), "12 MP": (4000, 3000)}
_TILE = 400, 300


def tiled_photo(size: tuple[int, int], seed: int = 0, label: str = "none") -> Image.Image:
    """`label` may be `*`, for pictures of every kind."""
    sources = sorted((DATA / "fire" / "test").glob(f"{label}/*"))
    choose = random.Random(seed).choice
    photo = Image.new("RGB", size)
    for top in range(0, size[1], _TILE[1]):
        for left in range(0, size[0], _TILE[0]):
            with Image.open(choose(sources)) as tile:
                photo.paste(tile.resize(_TILE), (left, top))
    return photo


def write_photos(
    folder: Path, size: tuple[int, int], count: int, label: str = "none"
) -> list[Path]:
    """Different JPEGs, compressed as a phone would: about 3 MB at 12 MP."""
    folder.mkdir(parents=True)
    paths = [folder / f"{seed:04}.jpg" for seed in range(count)]
    for seed, path in enumerate(paths):
        tiled_photo(size, seed, label).save(path, quality=85)
    return paths


def write_enlarged(folder: Path, size: tuple[int, int], count: int) -> list[Path]:
    """Whole pictures of every kind, which the detector doubts as often as it does real photos."""
    folder.mkdir(parents=True)
    for source in random.Random(0).sample(sorted((DATA / "fire" / "test").glob("*/*")), count):
        with Image.open(source) as picture:
            picture.resize(size).save(folder / f"{source.parent.name}-{source.name}", quality=85)
    return sorted(folder.iterdir())
