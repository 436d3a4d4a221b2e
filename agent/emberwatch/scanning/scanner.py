"""Sharing files among child processes that each decode and judge, and so exchange no pixels."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path

from emberwatch.pictures.crew import Crew, usable_cores
from emberwatch.pictures.files import Kind, UnreadableFolder, walk_files
from emberwatch.pictures.worker import Caps, WorkerFailed
from emberwatch.scanning.judging import Entry, Method
from emberwatch.verdicts import Judgement, Sensitivity, Verdict

_BATCH = 32
_FIRST_LOOK = Caps()
_TILED_LOOK = Caps(seconds=300)
# A clip may be of any length, and its reader has limits of its own.
_CLIP = Caps(seconds=None)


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
    jobs = jobs or usable_cores()
    with closing(Crew(jobs, method.prepare)) as crew:
        judgements = crew.map(partial(_judge, crew, method), _batches(entries, jobs))
        for done, judgement in enumerate(chain.from_iterable(judgements), start=1):
            on_progress(done, len(entries))
            if judgement:
                yield entries[done - 1].path, judgement


def _entries(paths: Iterable[str | Path]) -> list[Entry]:
    entries: list[Entry] = []

    def report(error: UnreadableFolder) -> None:
        entries.append(Entry(error.folder, error=str(error)))

    for path in map(str, paths):
        if os.path.isdir(path):  # noqa: PTH112 (Path("") is the working folder)
            entries.extend(map(Entry, walk_files(path, report)))
        else:
            entries.append(Entry(path, named=True))
    return entries


def _batches(entries: list[Entry], workers: int) -> Iterator[list[Entry]]:
    """Files are judged sooner together. Batches shrink towards the end, so that no core idles."""
    start, shares = 0, 4 * workers if workers > 1 else 1
    while start < len(entries):
        size = min(max((len(entries) - start) // shares, 1), _BATCH)
        yield entries[start : start + size]
        start += size


def _judge(crew: Crew, method: Method, batch: list[Entry]) -> list[Judgement | None]:
    """None for a file in a folder that is no picture or video."""
    try:
        return _ask(crew, method, batch)
    except (WorkerFailed, RuntimeError) as failure:
        if len(batch) > 1:
            return [result for entry in batch for result in _judge(crew, method, [entry])]
        culprit = "the decoder" if isinstance(failure, WorkerFailed) else "an internal failure:"
        return [Judgement(Verdict.UNREADABLE, error=f"{culprit} {failure}")]


def _ask(crew: Crew, method: Method, batch: list[Entry]) -> list[Judgement | None]:
    caps = _TILED_LOOK if method.thorough else _FIRST_LOOK
    results: list[Judgement | Kind] = []
    while len(results) < len(batch):
        results += crew.call(caps, method.judge_some, batch[len(results) :])
    for index, entry in enumerate(batch):
        if results[index] is Kind.VIDEO:
            results[index] = crew.call(_CLIP, method.judge_video, entry.path)
    return [result if isinstance(result, Judgement) else None for result in results]
