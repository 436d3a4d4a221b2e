"""Threads will do for work that is mostly numpy's, scikit-learn's, OpenCV's or a decoder's."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

from emberwatch.pictures.crew import usable_cores
from emberwatch.study.progress import Progress

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def on_all_cores(
    work: Callable[[Item], Outcome], items: Sequence[Item], stage: str, progress: Progress
) -> list[Outcome]:
    """The outcomes, in the order of the items."""
    outcomes: list[Outcome] = []
    progress(stage, 0, len(items))
    with threadpool_limits(1), ThreadPoolExecutor(usable_cores()) as threads:
        for outcome in threads.map(work, items):
            outcomes.append(outcome)
            progress(stage, len(outcomes), len(items))
    return outcomes
