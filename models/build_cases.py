"""Build a case base from a folder with the subfolders fire, smoke and clear (or none).

    python models/build_cases.py PICTURES                       every extractor, anew
    python models/build_cases.py PICTURES --update -e EM        one extractor, keeping the rest

A picture called `<source>-NNNN` is credited to that source; any other, to the folder.
"""

import argparse
import os
import sys
from pathlib import Path

from threadpoolctl import threadpool_limits

from emberwatch.cases.building import build_case_base, refresh_vectors
from emberwatch.cases.shipped import ShippedCases
from emberwatch.cli.progress import ProgressBar
from emberwatch.descriptors.registry import PAPER_EXTRACTORS
from emberwatch.errors import EmberwatchError
from emberwatch.paths import shipped_file


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("folder", type=Path, metavar="PICTURES")
    add("--out", type=Path, default=shipped_file("cases.db"), help="default: the shipped base")
    add(
        "-e",
        "--extractors",
        nargs="+",
        default=[*PAPER_EXTRACTORS, "EM", "PHOG", "HAAR"],
        metavar="NAME",
    )
    add("--update", action="store_true", help="keep the base's cases and its other vectors")
    add("--workers", type=int, default=os.cpu_count() or 1, help="default: one for each core")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    build = refresh_vectors if options.update else build_case_base
    bar = ProgressBar("Describing pictures")
    with threadpool_limits(1):
        build(options.folder, options.out, options.extractors, options.workers, bar.advance)
    bar.erase()
    base = ShippedCases(options.out)
    megabytes = options.out.stat().st_size / 1e6
    print(f"{options.out}: {len(base):,} cases, {' '.join(base.versions)}, {megabytes:.1f} MB")


if __name__ == "__main__":
    try:
        main()
    except (EmberwatchError, OSError) as error:
        sys.exit(f"build_cases: {error}")
