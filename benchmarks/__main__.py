"""Run every `bench_*` module, or those named, and print their figures as Markdown."""

import argparse
import os
import pkgutil
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.timing import Figure


def table_row(figure: Figure) -> str:
    bounds = {"≤": figure.at_most, "≥": figure.at_least}
    target = " ".join(f"{sign} {bound:g}" for sign, bound in bounds.items() if bound is not None)
    value = f"{figure.value:,.0f}" if abs(figure.value) >= 100 else f"{figure.value:.3g}"
    return f"| {figure.what} | {value} {figure.unit} | {target}{'' if figure.met else ', missed'} |"


def main() -> None:
    modules = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    known = [name.removeprefix("bench_") for name in modules if name.startswith("bench_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for name in parser.parse_args().names or known:
        print(f"\n### {name}\n\n| What | Measured | Target |\n|---|---|---|", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["EMBERWATCH_HOME"] = str(Path(scratch) / "home")
            for figure in import_module(f"benchmarks.bench_{name}").measure(Path(scratch)):
                print(table_row(figure), flush=True)


if __name__ == "__main__":
    main()
