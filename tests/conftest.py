import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

DATA = Path(os.environ.get("EMBERWATCH_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def data():
    """The folder of real pictures, videos and leaves, which is not part of the repository."""
    if not DATA.is_dir():
        pytest.skip("needs the real pictures: set EMBERWATCH_DATA to their folder")
    return DATA


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """An empty home for each test, so that none touches the user's own."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("EMBERWATCH_HOME", str(folder))
    return folder


@pytest.fixture
def emberwatch():
    """Runs the real command and returns the finished process."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "emberwatch", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", **options)

    return run
