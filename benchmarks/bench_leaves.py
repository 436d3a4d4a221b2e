"""Leaf ranking with 100 species, through Python, the command and a watched folder."""

import itertools
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageOps

from benchmarks.timing import DATA, Figure, median_ms
from emberwatch.leaves.identifier import LeafIdentifier
from emberwatch.leaves.methods import Method
from emberwatch.pictures.picture import Picture
from tests.support.agent import RunningAgent

LEAVES = DATA / "leaves"
TARGET_MS = {Method.PAPER: 10, Method.BEST: 40}


def seconds(*arguments: object) -> float:
    command = [sys.executable, "-m", "emberwatch", "leaf", *map(str, arguments)]
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def copy_thousand(folder: Path) -> None:
    for species in (LEAVES / "uci-100-silhouettes").iterdir():
        (folder / species.name).mkdir(parents=True)
        for path in sorted(species.iterdir())[:10]:
            shutil.copyfile(path, folder / species.name / path.name)


def photos(name: str, size: tuple[int, int]) -> list[Image.Image]:
    """One of each species, lying on its side."""
    images = [Image.open(min(species.iterdir())) for species in sorted((LEAVES / name).iterdir())]
    return [ImageOps.fit(image.rotate(90, expand=True), size) for image in images]


def decoded_ms(identifier: LeafIdentifier, images: list[Image.Image]) -> float:
    pictures = itertools.cycle([Picture(image, image.size) for image in images])
    return median_ms(lambda: identifier.identify_picture(next(pictures)), 40)


def measure_method(method: Method, scratch: Path) -> Iterator[Figure]:
    model = scratch / f"{method}.model"
    trained = seconds("train", scratch / "thousand", "--out", model, "--method", method)
    yield Figure(f"{method}: `leaf train`, 1,000 pictures of 100 species", trained, "s", at_most=60)
    identifier, target = LeafIdentifier(model), TARGET_MS[method]
    for name, kind in (("uci-leaf", "on paper"), ("aveiro-photos", "on the tree")):
        spent = decoded_ms(identifier, photos(name, (640, 480)))
        yield Figure(f"{method}: a decoded 640x480 photo, {kind}", spent, "ms", at_most=target)
    large = median_ms(lambda: identifier.identify(scratch / "large.jpg"), 5)
    yield Figure(f"{method}: a 12 MP JPEG, with decoding", large, "ms")
    one = seconds("identify", scratch / "small" / "0.jpg", "--model", model)
    yield Figure(f"{method}: `leaf identify`, one photo", one, "s")


def watched_ms(source: Path, inbox: Path) -> float:
    """For each photo of a batch, with the starter model."""
    inbox.mkdir()
    with RunningAgent() as agent:
        agent.wait_for("ready")
        settings = f"[[folders]]\npath = '{inbox}'\nmode = 'leaves'\n"
        (agent.home / "settings.toml").write_text(settings, encoding="utf-8")
        first, *rest = sorted(source.iterdir())
        shutil.copy(first, inbox)
        agent.wait_for("picture")
        start = time.perf_counter()
        for path in rest:
            shutil.copy(path, inbox)
        agent.wait_until(lambda: len(agent.find("picture")) > len(rest))
        return 1000 * (time.perf_counter() - start) / len(rest)


def measure(scratch: Path) -> Iterator[Figure]:
    copy_thousand(scratch / "thousand")
    (scratch / "small").mkdir()
    small = photos("uci-leaf", (640, 480))
    for number, image in enumerate(small):
        image.save(scratch / "small" / f"{number}.jpg", quality=90)
    small[0].resize((4000, 3000)).save(scratch / "large.jpg", quality=90)
    for method in Method:
        yield from measure_method(method, scratch)
    yield Figure("`leaf identify`, 40 photos", seconds("identify", scratch / "small"), "s")
    yield Figure(
        "a watched folder, each of 39", watched_ms(scratch / "small", scratch / "in"), "ms"
    )
