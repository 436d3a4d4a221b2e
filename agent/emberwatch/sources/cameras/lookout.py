"""One camera's verdict over time: when to look, where, and what the looks add up to."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL.Image import Image

from emberwatch.descriptors.extractor import Pixels
from emberwatch.sources.cameras.changes import ChangeMap, repeats
from emberwatch.sources.cameras.flicker import Grey, Motion, RecentFrames
from emberwatch.sources.cameras.frames import Frame
from emberwatch.sources.cameras.looks import Looks, crop_around
from emberwatch.sources.cameras.regions import overlap
from emberwatch.sources.cameras.suspects import ENOUGH_EVIDENCE, Finding, Suspect
from emberwatch.verdicts import WHOLE, Box, Judgement, Sensitivity, Verdict

if TYPE_CHECKING:
    from emberwatch.detection.detector import Detector

# Seconds between looks, a little short of whole samples because those come unevenly.
STILL_SECONDS, CHANGING_SECONDS = 1.9, 0.4
WINDOWS_PER_LOOK = 3
KEPT_SIDE = 960
MAX_SUSPECTS = 4
MAX_FIXTURES = 24
SAME_PLACE = 0.3


class Fixture(NamedTuple):
    """A lamp, say: it looks like fire or smoke, but has been seen to stand still."""

    box: Box
    frame: Grey


class Lookout:
    """Give it one camera's frames in order. It reads no clock, so clips run at any speed."""

    def __init__(
        self,
        detector: Detector,
        sensitivity: Sensitivity | None = None,
        masks: tuple[Box, ...] = (),
    ) -> None:
        self._looks = Looks(detector, sensitivity, masks)
        self._masks = masks
        self._preview: Pixels = np.empty(0, np.uint8)
        self._count = 0
        self._suspects: list[Suspect] = []
        # The newest frame that was judged, reduced and without its masks.
        self.image: Image | None = None

    @property
    def alarmed(self) -> bool:
        return any(suspect.confirmed for suspect in self._suspects)

    def see(self, frame: Frame) -> Judgement | None:
        """An alarm that this frame bears out, or a clear view; None if skipped or undecided."""
        if self._preview.shape != frame.preview.shape:
            self._start_afresh(frame)
        if not self._is_due(frame):
            return None
        repeated = self._count > 0 and repeats(frame.preview, self._preview)
        self._preview, self._looked_at, self._count = frame.preview, frame.time, self._count + 1
        # Only the crops need every pixel, so no full frame is held between looks.
        full = frame.fetch()
        self.image = full.reduce(2) if max(full.size) > KEPT_SIDE else full
        full = self._looks.masked(full)
        self._weigh(self._search(self._looks.masked(self.image), full), frame.time, repeated)
        if borne_out := [s for s in self._suspects if s.confirmed and not s.misses_in_a_row]:
            return replace(self._alarm(borne_out), image=full)
        return None if any(s.evidence or s.hits == 1 for s in self._suspects) else self._clear()

    def conclude(self) -> Judgement:
        """The verdict at a clip's end, where a suspect cannot wait for more frames."""
        likely = [s for s in self._suspects if not s.misses_in_a_row and self._is_likely(s)]
        return self._alarm(likely) if likely else self._clear()

    def _is_likely(self, suspect: Suspect) -> bool:
        throughout = suspect.finding.whole and suspect.hits >= 0.75 * self._count
        too_short_to_tell = self._count <= 2 or suspect.evidence > 0
        return (throughout and too_short_to_tell) or suspect.evidence >= 0.7 * ENOUGH_EVIDENCE

    def _start_afresh(self, frame: Frame) -> None:
        self._preview, self._looked_at = frame.preview, -math.inf
        self._changes = ChangeMap(frame.preview, self._masks)
        self._recent = RecentFrames()
        self._fixtures: deque[Fixture] = deque(maxlen=MAX_FIXTURES)
        self._suspects = []

    def _is_due(self, frame: Frame) -> bool:
        waited = frame.time - self._looked_at
        pressing = not self.alarmed and any(s.evidence or s.hits < 3 for s in self._suspects)
        if not pressing and 0 <= waited < CHANGING_SECONDS:
            return False
        self._changes.update(frame.preview)
        return bool(self._suspects) or self._changes.any_change or not 0 <= waited < STILL_SECONDS

    def _search(self, reduced: Image, full: Image) -> list[Finding]:
        self._recent.add(reduced)
        self._whole = self._looks.at_whole(reduced)
        whole = self._looks.finding(self._whole)
        found = [whole, *(self._looks.at_crop(full, crop) for crop in self._crops(full, whole))]
        return [finding for finding in found if finding and not self._is_fixture(finding)]

    def _crops(self, image: Image, whole: Finding | None) -> list[Box]:
        """Around suspects and near misses that the whole frame leaves open, then what changed."""
        boxes = [suspect.finding.box for suspect in self._suspects]
        if whole and not any(overlap(whole.box, box) > SAME_PLACE for box in boxes):
            boxes.append(whole.box)
        if whole and whole.sure:
            boxes = [box for box in boxes if overlap(box, whole.box) <= SAME_PLACE]
        crops = [crop_around(box, image.size) for box in boxes]
        return crops + self._changes.take_windows(WINDOWS_PER_LOOK, image.size)

    def _is_fixture(self, finding: Finding) -> bool:
        box, verdict = finding.box, finding.judgement.verdict
        return any(
            self._recent.shows_nothing_new(box, verdict, fixture.frame)
            for fixture in reversed(self._fixtures)
            if overlap(fixture.box, box) > SAME_PLACE
        )

    def _weigh(self, findings: list[Finding], time: float, repeated: bool) -> None:
        for suspect in self._suspects:
            own = [finding for finding in findings if self._shows(finding, suspect)]
            findings = [finding for finding in findings if finding not in own]
            if hits := [(each, self._motion(each, repeated)) for each in own]:
                suspect.found(*max(hits, key=lambda hit: _rank(*hit)), time)
            else:
                suspect.missed(time)
        for finding in sorted(findings, key=_rank, reverse=True):
            if finding.alarms and not any(self._shows(finding, s) for s in self._suspects):
                self._suspects.append(Suspect(finding, time))
        self._retire()

    def _shows(self, finding: Finding, suspect: Suspect) -> bool:
        anywhere = finding.whole and suspect.finding.whole and self._changes.camera_moved
        return anywhere or overlap(finding.box, suspect.finding.box) > SAME_PLACE

    def _motion(self, finding: Finding, repeated: bool) -> Motion:
        if repeated:
            return Motion.UNKNOWN
        return self._recent.motion(finding.box, finding.judgement.verdict)

    def _retire(self) -> None:
        for suspect in self._suspects:
            if suspect.settled:
                self._fixtures.append(Fixture(suspect.finding.box, self._recent.newest))
        kept = [suspect for suspect in self._suspects if not (suspect.settled or suspect.gone)]
        # Among those without evidence the newest stay, so that old ones cannot keep a fire out.
        kept.sort(key=lambda s: (s.evidence, _rank(s.finding), -s.hits), reverse=True)
        self._suspects = kept[:MAX_SUSPECTS]

    def _alarm(self, suspects: list[Suspect]) -> Judgement:
        worst = _most_urgent(suspects)
        return replace(
            self._whole,
            verdict=worst.verdict,
            score=worst.decisive.score,
            box=worst.finding.box,
            neighbours=worst.decisive.neighbours,
        )

    def _clear(self) -> Judgement:
        return self._looks.cleared(self._whole)


def _most_urgent(suspects: list[Suspect]) -> Suspect:
    """The largest fire, unless fire or smoke has just broken out well away from it."""
    fires = [s for s in suspects if s.verdict is Verdict.FIRE]
    largest = max(fires or suspects, key=lambda suspect: suspect.finding.box.area)
    return next((s for s in (*fires, *suspects) if _is_outbreak(s, largest)), largest)


def _is_outbreak(suspect: Suspect, largest: Suspect) -> bool:
    nearby = largest.finding.box.widened(0.5)
    if suspect.verdict is not largest.verdict:
        # A fire's own smoke rises over it, and no smoke may stand in the way of a new fire's alert.
        nearby = WHOLE if largest.is_news else nearby._replace(y0=0.0)
    return suspect.is_news and not overlap(suspect.finding.box, nearby)


def _rank(finding: Finding, motion: Motion = Motion.LIVELY) -> tuple[bool, float, float]:
    """A flame in a crop goes before the smoke around it."""
    flame = finding.judgement.verdict is Verdict.FIRE and finding.sure and motion is Motion.LIVELY
    return flame, finding.weight(motion), finding.strength
