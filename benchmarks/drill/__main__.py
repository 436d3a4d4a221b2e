"""Run the fault drill at full size and with the product's own time limits."""

import argparse
import sys
import tempfile
import time
import traceback
from pathlib import Path

import pytest

from benchmarks.drill.catalogue import DRILLS
from benchmarks.drill.stage import Stage


def passes(name: str, seed: int, short: bool) -> bool:
    started = time.monotonic()
    try:
        with tempfile.TemporaryDirectory() as scratch, Stage(Path(scratch), seed, short) as stage:
            note = DRILLS[name](stage)
    except pytest.skip.Exception as reason:
        print(f"SKIPPED {name}: {reason}", flush=True)
    except AssertionError:
        print(f"FAILED  {name}\n{traceback.format_exc()}", flush=True)
        return False
    else:
        print(f"passed  {name} in {time.monotonic() - started:.0f} s: {note}", flush=True)
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(DRILLS))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--short", action="store_true", help="as the tests run it")
    options = parser.parse_args()
    results = [passes(name, options.seed, options.short) for name in options.names or DRILLS]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
