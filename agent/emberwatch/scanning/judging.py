"""What a scan's child processes run. Its parent imports this too, so the detector loads late."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from emberwatch.pictures.files import Kind, kind_of
from emberwatch.verdicts import Judgement, Sensitivity, Verdict

if TYPE_CHECKING:
    from emberwatch.detection.detector import Detector

# Short, so that a call's time cap is in effect one file's.
_MOMENT_SECONDS = 0.2


class Entry(NamedTuple):
    path: str
    # Named by the user, so it gets an answer whatever it is.
    named: bool = False
    error: str | None = None


@dataclass(frozen=True)
class Method:
    """How every file of one scan is judged."""

    descriptor: str | None
    sensitivity: Sensitivity
    thorough: bool
    home: Path | None

    def prepare(self) -> None:
        """Load the detector, so that a wrong descriptor or a broken install is no file's fault."""
        _detector(self)

    def judge_some(self, entries: Sequence[Entry]) -> list[Judgement | Kind]:
        """Results for the first entries: one, and as many more as a moment allows.

        A file that is not judged here, a video or a stray, gives just its kind.
        """
        deadline = time.monotonic() + _MOMENT_SECONDS
        # None keeps a picture's place.
        others: list[Judgement | Kind | None] = []

        def pictures() -> Iterator[str]:
            for entry in entries:
                others.append(_unless_picture(entry))
                if others[-1] is None:
                    yield entry.path
                if time.monotonic() > deadline:
                    break

        judged = iter(_detector(self).judge_many(pictures(), thorough=self.thorough))
        return [other or _bare(next(judged)) for other in others]

    def judge_video(self, path: str) -> Judgement:
        from emberwatch.sources.cameras.clip import judge_clip

        return _bare(judge_clip(Path(path), _detector(self), sensitivity=self.sensitivity))


def _unless_picture(entry: Entry) -> Judgement | Kind | None:
    if entry.error:
        return Judgement(Verdict.UNREADABLE, error=entry.error)
    kind = kind_of(entry.path)
    return kind if kind is Kind.VIDEO or (kind is Kind.OTHER and _is_stray(entry)) else None


def _is_stray(entry: Entry) -> bool:
    """Not so what has no suffix and cannot be opened, such as a link to a share that is offline."""
    return not entry.named and bool(Path(entry.path).suffix or os.access(entry.path, os.R_OK))


@cache
def _detector(method: Method) -> Detector:
    from emberwatch.detection.detector import Detector

    return Detector(method.descriptor, method.sensitivity, method.home, explain=False)


def _bare(full: Judgement) -> Judgement:
    """Without pixels, vectors and neighbours, which are slow to send and heavy to keep."""
    return Judgement(
        full.verdict,
        full.score,
        full.box,
        full.error,
        taken=full.taken,
        place=full.place,
        unfinished=full.unfinished,
        wants_second_look=full.wants_second_look,
    )
