"""`emberwatch evaluate` on 1,000 fire and 1,000 other training pictures.

`python -m benchmarks.bench_evaluate FOLDER` only copies that sample, for docs/descriptors.md.
"""

import csv
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import DATA, Figure


def copy_sample(folder: Path, of_each: int = 1000) -> None:
    """The other pictures are drawn from smoke and none alike. Scenes go in scenes.csv."""
    with (DATA / "fire" / "index.csv").open(newline="") as index:
        train = [row for row in csv.DictReader(index) if row["file"].startswith("train/")]
    lines = ["file,scene"]
    for label in ("fire", "other"):
        (folder / label).mkdir(parents=True)
        rows = [row for row in train if (row["label"] == "fire") == (label == "fire")]
        for row in random.Random(0).sample(rows, of_each):
            name = f"{label}/{row['label']}-{Path(row['file']).name}"
            shutil.copyfile(DATA / "fire" / row["file"], folder / name)
            lines.append(f"{name},{row['scene']}")
    (folder / "scenes.csv").write_text("\n".join(lines) + "\n")


def seconds(*arguments: object) -> float:
    command = [sys.executable, "-m", "emberwatch", "evaluate", *map(str, arguments)]
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def measure(scratch: Path) -> Iterator[Figure]:
    large, small, report = scratch / "large", scratch / "small", scratch / "report.html"
    copy_sample(large)
    copy_sample(small, 50)
    whole = seconds(large, "--report", report)
    yield Figure("evaluate 2,000 pictures: 37 descriptors and the report", whole, "s", at_most=300)
    yield Figure("again from the cache, without the report", seconds(large), "s")
    yield Figure("again, CS/JF alone", seconds(large, "--descriptor", "CS/JF"), "s")
    yield Figure(
        "100 pictures, 37 descriptors and the report", seconds(small, "--report", report), "s"
    )


if __name__ == "__main__":
    copy_sample(Path(sys.argv[1]))
