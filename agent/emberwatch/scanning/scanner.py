"""Sharing files among child processes that each decode and judge, and so exchange no pixels."""

import os
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from emberwatch.pictures.crew import Crew
from emberwatch.pictures.files import Kind, UnreadableFolder, kind_of, walk_files
from emberwatch.pictures.worker import Caps, WorkerFailed
from emberwatch.scanning.judging import Method
from emberwatch.verdicts import Judgement, Sensitivity, Verdict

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
    with closing(Crew(jobs, method.prepare)) as crew:
        judgements = crew.map(partial(_judge, crew, method), entries)
        for done, judgement in enumerate(judgements, start=1):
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


def _judge(crew: Crew, method: Method, entry: _Entry) -> Judgement | None:
    """None for a file in a folder that is no picture or video."""
    if entry.error:
        return Judgement(Verdict.UNREADABLE, error=entry.error)
    kind = kind_of(entry.path)
    if kind is Kind.OTHER and not entry.named:
        return None
    try:
        if kind is Kind.VIDEO:
            return crew.call(_CLIP, method.judge_video, entry.path)
        caps = _TILED_LOOK if method.thorough else _FIRST_LOOK
        return crew.call(caps, method.judge_picture, entry.path)
    except WorkerFailed as failure:
        return Judgement(Verdict.UNREADABLE, error=f"the decoder {failure}")
    except RuntimeError as bug:
        return Judgement(Verdict.UNREADABLE, error=f"internal failure ({bug})")
