"""The fault drill, cut short. `python -m benchmarks.drill` runs it at full size."""

import sys

import pytest

from benchmarks.drill.catalogue import DRILLS
from benchmarks.drill.stage import Stage


@pytest.mark.skipif(sys.platform != "linux", reason="its faults are made with Linux's tools")
@pytest.mark.parametrize("name", DRILLS)
def test_nothing_is_lost_under(name, tmp_path):
    with Stage(tmp_path, seed=1, short=True) as stage:
        DRILLS[name](stage)
