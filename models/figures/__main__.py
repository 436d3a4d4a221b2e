"""Measure the shipped detector, and rewrite the tables in the model card."""

import argparse
import os
import re
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

from emberwatch.detection.detector import Detector
from models.figures import accuracy, large, teaching
from models.figures.rates import Judged
from models.training.samples import Sample, load_split

CARD = Path(__file__).parents[1] / "README.md"


def tables(data: Path) -> dict[str, Callable[[], str]]:
    detector = Detector()

    @cache
    def samples(split: str) -> list[Sample]:
        return load_split(data, split)

    @cache
    def judged(split: str) -> Judged:
        return accuracy.judged_files(detector, data, samples(split))

    return {
        "levels": lambda: accuracy.by_level(detector, {s: judged(s) for s in ("test", "val")}),
        "details": lambda: accuracy.details(judged("test")),
        "reliability": lambda: accuracy.reliability(judged("test")),
        "sources": lambda: accuracy.by_source(judged("test")),
        "descriptors": lambda: accuracy.by_descriptor(data, samples("test")),
        "robustness": lambda: accuracy.robustness(detector, samples("val")),
        "large": lambda: large.tiled_look(detector, samples("val")),
        "corrections": lambda: teaching.corrections(judged("val")),
    }


def write_table(name: str, table: str) -> None:
    """Replaces what stands between `<!-- name -->` and the next `<!-- end -->`."""
    pattern = rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)"
    card = re.sub(
        pattern, lambda _: f"{table}\n", CARD.read_text("utf-8"), count=1, flags=re.DOTALL
    )
    CARD.write_text(card, "utf-8", newline="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", metavar="TABLE", help="default: all")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["EMBERWATCH_HOME"] = home  # without the user's own cases
        makers = tables(options.data)
        for name in options.names or makers:
            table = makers[name]()
            print(f"{table}\n", flush=True)
            write_table(name, table)


if __name__ == "__main__":
    main()
