"""What every benchmark shares: the data folder, a stopwatch and a row of results."""

import os
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

DATA = Path(os.environ.get("EMBERWATCH_DATA", Path(__file__).parents[2] / "shared" / "data"))


@dataclass(frozen=True)
class Figure:
    """One measurement, with its target if it has one."""

    what: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None

    @property
    def met(self) -> bool:
        too_high = self.at_most is not None and self.value > self.at_most
        too_low = self.at_least is not None and self.value < self.at_least
        return not (too_high or too_low)


def median_ms(work: Callable[[], object], repeats: int = 20) -> float:
    """Median wall time of `work`, after one call to warm it up."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)
