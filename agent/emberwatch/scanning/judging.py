"""What a scan's child processes run. Its parent imports this too, so the detector loads late."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from emberwatch.verdicts import Judgement, Sensitivity

if TYPE_CHECKING:
    from emberwatch.detection.detector import Detector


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

    def judge_picture(self, path: str) -> Judgement:
        return _bare(_detector(self).judge(Path(path), thorough=self.thorough))

    def judge_video(self, path: str) -> Judgement:
        from emberwatch.sources.cameras.clip import judge_clip

        return _bare(judge_clip(Path(path), _detector(self), sensitivity=self.sensitivity))


@cache
def _detector(method: Method) -> Detector:
    from emberwatch.detection.detector import Detector

    return Detector(method.descriptor, method.sensitivity, method.home)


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
