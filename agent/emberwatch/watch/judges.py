"""The two things that a folder's pictures can be shown to."""

from __future__ import annotations

import io
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from emberwatch.errors import EmberwatchError
from emberwatch.journal.rows import LEAF
from emberwatch.pictures.files import Kind
from emberwatch.pictures.isolated import IsolatedDecoder
from emberwatch.sources.folders.inbox import Lane
from emberwatch.sources.folders.roles import Finding
from emberwatch.verdicts import Judgement, Verdict

if TYPE_CHECKING:
    from emberwatch.detection.detector import Detector
    from emberwatch.leaves.identifier import LeafIdentifier

SPECIES_KEPT = 5


def warm_up(decoder: IsolatedDecoder) -> None:
    """Start the decoder's process now, so that the first fire does not wait for it."""
    Image.new("RGB", (8, 8)).save(blank := io.BytesIO(), "JPEG")
    # If it cannot start, the first picture will say so.
    with suppress(EmberwatchError):
        decoder.load_picture(blank.getvalue())


@dataclass(frozen=True)
class FireJudge:
    detector: Detector
    kinds = (Kind.PICTURE, Kind.VIDEO)
    verdicts = (Verdict.FIRE, Verdict.SMOKE, Verdict.CLEAR)

    def judge(self, path: Path, lane: Lane) -> Finding:
        if lane is Lane.VIDEO:
            from emberwatch.sources.cameras.clip import judge_clip

            return Finding(judge_clip(path, self.detector))
        return Finding(self.detector.judge(path, thorough=lane is Lane.SECOND_LOOK))


@dataclass(frozen=True)
class LeafJudge:
    identifier: LeafIdentifier
    kinds = (Kind.PICTURE,)
    verdicts = (LEAF,)

    def judge(self, path: Path, lane: Lane) -> Finding:
        leaf = self.identifier.identify(path)
        if leaf.error:
            return Finding(
                Judgement(Verdict.UNREADABLE, error=leaf.error, unfinished=leaf.unfinished)
            )
        judgement = Judgement(Verdict.CLEAR, taken=leaf.taken, place=leaf.place, image=leaf.image)
        return Finding(judgement, leaf.as_json(top=SPECIES_KEPT))
