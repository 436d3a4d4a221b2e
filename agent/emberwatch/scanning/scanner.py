"""Sharing files among child processes that each decode and judge, and so exchange no pixels."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from queue import LifoQueue
from typing import NamedTuple

from emberwatch.pictures.files import Kind, UnreadableFolder, kind_of, walk_files
from emberwatch.pictures.worker import Caps, Worker, WorkerFailed
from emberwatch.scanning.judging import Method
from emberwatch.verdicts import Judgement, Sensitivity, Verdict

# Enough that one slow file seldom idles the other cores.
_FILES_AHEAD = 512
_BYTES_PER_WORKER = 300_000_000
_FIRST_LOOK = Caps()
_TILED_LOOK = Caps(seconds=300)
# A clip may be of any length, and its reader has limits of its own.
_CLIP = Caps(seconds=None)


class _Entry(NamedTuple):
    path: str
    # Named by the user, so it gets an answer whatever it is.
    named: bool = False
    error: str | None = None


def scan(
    paths: Iterable[str | Path] | str | Path,
    *,
    descriptor: str | None = None,
    sensitivity: Sensitivity = Sensitivity.NORMAL,
    thorough: bool = False,
    jobs: int | None = None,
    home: Path | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Generator[tuple[str, Judgement], None, None]:
    """Judge files, and the pictures and videos under folders, in the order given.

    Judgements come without image, vectors and neighbours; `Detector.judge` gives those.
    `jobs` defaults to one per core. `on_progress` counts files, skipped ones too.
    """
    entries = _entries([paths] if isinstance(paths, str | Path) else paths)
    method = Method(descriptor, Sensitivity(sensitivity), thorough, home)
    on_progress(0, len(entries))
    with closing(_Crew(method, min(jobs or _default_jobs(), max(len(entries), 1)))) as crew:
        for done, judgement in enumerate(crew.judge_all(entries), start=1):
            on_progress(done, len(entries))
            if judgement:
                yield entries[done - 1].path, judgement


def _entries(paths: Iterable[str | Path]) -> list[_Entry]:
    entries: list[_Entry] = []

    def report(error: UnreadableFolder) -> None:
        entries.append(_Entry(error.folder, error=str(error)))

    for path in map(os.fspath, paths):
        if os.path.isdir(path):  # noqa: PTH112 (Path("") is the working folder)
            entries.extend(map(_Entry, walk_files(path, report)))
        else:
            entries.append(_Entry(path, named=True))
    return entries


def _default_jobs() -> int:
    """One for each core that we may use, as far as memory lasts."""
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    if cores <= 2:
        return cores
    import psutil

    return max(2, min(cores, psutil.virtual_memory().available // _BYTES_PER_WORKER))


class _Crew:
    """Workers, and as many threads to wait on them."""

    def __init__(self, method: Method, size: int) -> None:
        self._method = method
        self._threads = ThreadPoolExecutor(size, "scan")
        self._workers = [Worker(method.prepare) for _ in range(size)]
        # Last in, first out: no worker is started while one that is ready stands idle.
        self._idle: LifoQueue[Worker] = LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)

    def judge_all(self, entries: list[_Entry]) -> Iterable[Judgement | None]:
        """A result for each entry, in order; None where it is no picture or video."""
        pending: deque[Future[Judgement | None]] = deque()
        for entry in entries:
            pending.append(self._threads.submit(self._judge, entry))
            if len(pending) > _FILES_AHEAD:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.close()

    def _judge(self, entry: _Entry) -> Judgement | None:
        if entry.error:
            return Judgement(Verdict.UNREADABLE, error=entry.error)
        kind = kind_of(entry.path)
        if kind is Kind.VIDEO:
            return self._ask(_CLIP, self._method.judge_video, entry.path)
        if kind is Kind.PICTURE or entry.named:
            caps = _TILED_LOOK if self._method.thorough else _FIRST_LOOK
            return self._ask(caps, self._method.judge_picture, entry.path)
        return None

    def _ask(self, caps: Caps, judge: Callable[[str], Judgement], path: str) -> Judgement:
        worker = self._idle.get()
        try:
            return worker.call(caps, judge, path)
        except WorkerFailed as failure:
            return Judgement(Verdict.UNREADABLE, error=f"the decoder {failure}")
        except RuntimeError as bug:
            return Judgement(Verdict.UNREADABLE, error=f"internal failure ({bug})")
        finally:
            self._idle.put(worker)
