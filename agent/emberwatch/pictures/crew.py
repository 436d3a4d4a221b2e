"""Workers for all cores, and as many threads to wait on them."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from queue import LifoQueue
from typing import TypeVar

from emberwatch.pictures.worker import Caps, Worker

T = TypeVar("T")
Item = TypeVar("Item")

# Enough that one slow file seldom idles the other cores.
_ITEMS_AHEAD = 512
_BYTES_PER_WORKER = 300_000_000


class Crew:
    """`size` defaults to `usable_cores()`. Each worker starts when it is first needed."""

    def __init__(
        self, size: int | None = None, prepare: Callable[[], object] | None = None
    ) -> None:
        self._workers = [Worker(prepare) for _ in range(size or usable_cores())]
        self._threads = ThreadPoolExecutor(len(self._workers), "crew")
        # Last in, first out: no worker is started while one that is ready stands idle.
        self._idle: LifoQueue[Worker] = LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)

    def map(self, task: Callable[[Item], T], items: Iterable[Item]) -> Iterator[T]:
        """Results in order. `task` runs on threads here, and hands its heavy part to `call`."""
        pending: deque[Future[T]] = deque()
        for item in items:
            pending.append(self._threads.submit(task, item))
            if len(pending) > _ITEMS_AHEAD:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def call(self, caps: Caps, function: Callable[..., T], *arguments: object) -> T:
        """`Worker.call`, on the next worker that is free."""
        worker = self._idle.get()
        try:
            return worker.call(caps, function, *arguments)
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.close()


def usable_cores() -> int:
    """The cores that this process may use, as far as free memory lasts for a worker on each."""
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    if cores <= 2:
        return cores
    import psutil

    return max(2, min(cores, psutil.virtual_memory().available // _BYTES_PER_WORKER))
