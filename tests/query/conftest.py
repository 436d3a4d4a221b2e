from datetime import datetime, timedelta

import pytest

from emberwatch.journal.journal import Journal
from tests.cases.drawn import saved
from tests.query.seen import judged, see


@pytest.fixture
def journal():
    with Journal() as journal:
        yield journal


@pytest.fixture
def files(journal, tmp_path):
    """By journal id. Odd ids are from the north, and picture n was taken n - 1 days ago."""
    files = {n: saved(tmp_path / f"{n}.jpg", n) for n in range(1, 13)}
    for n, file in files.items():
        taken = datetime.now() - timedelta(days=n - 1)
        assert see(journal, file, "north" if n % 2 else "south", judged(file, taken=taken)) == n
    return files
