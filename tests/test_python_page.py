"""The manual's Python examples, run as a reader would run them."""

import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from tests.leaves.drawn import SPECIES, mask_of, photo_of, write_species
from tests.study.pictures import warm_and_cool
from tests.support.agent import NO_DESKTOP
from tests.support.scenes import plain_picture

DOCS = Path(__file__).parents[1] / "docs"
MANUAL = "".join(page.read_text("utf-8") for page in sorted(DOCS.glob("*.md")))


def lay_out_files(folder):
    (folder / "photos").mkdir()
    for name in ("photo.jpg", "photos/road.jpg"):
        plain_picture(0).save(folder / name)
    warm_and_cool(folder / "pictures")
    first, second, *_ = SPECIES
    for species in (first, second):
        write_species(folder / "my-leaves" / species, species, count=3)
    photo_of(mask_of(first)).save(folder / "leaf.jpg")


def test_every_example_runs(tmp_path):
    lay_out_files(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
    # Each in a namespace of its own, so that none can lean on another's imports.
    script = "".join(f"exec({example!r}, {{}})\n" for example in examples)
    (tmp_path / "examples.py").write_text(script, "utf-8")
    options = {"cwd": tmp_path, "env": os.environ | NO_DESKTOP, "capture_output": True}
    finished = subprocess.run([sys.executable, "examples.py"], input="\n", text=True, **options)
    assert finished.returncode == 0, finished.stderr
    assert "'event': 'ready'" in finished.stdout and "MEAN/L3" in finished.stdout
    assert "unreadable" not in finished.stdout
    assert (tmp_path / "report.html").exists() and (tmp_path / "trees.model").exists()


def test_the_calls_listed_exist():
    _, _, table = (DOCS / "python.md").read_text("utf-8").partition("## The rest")
    rows = re.findall(r"\| ((?:`\w+`,? )+)\| `([\w.]+)` \|$", table, re.MULTILINE)
    assert len(rows) == table.count("\n|") - 2
    for names, module in rows:
        assert set(re.findall(r"\w+", names)) <= set(vars(import_module(f"emberwatch.{module}")))
