"""The detector's looks at one camera's frames, with that camera's masks and sensitivity."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from PIL import Image, ImageStat

from emberwatch.detection.voting import log_odds
from emberwatch.sources.cameras.changes import window_side
from emberwatch.sources.cameras.regions import longer_side, shared_area, square_at
from emberwatch.sources.cameras.suspects import Finding
from emberwatch.verdicts import WHOLE, Box, Judgement, Sensitivity, Verdict

if TYPE_CHECKING:
    from emberwatch.detection.detector import Detector

# In log-odds, in case two sensitivity levels lie close together.
LEAST_STEP = 1.0
# A crop of more than this share of the frame shows no more than the whole frame does.
LARGEST_CROP = 0.6


class Looks:
    def __init__(
        self, detector: Detector, sensitivity: Sensitivity | None, masks: tuple[Box, ...]
    ) -> None:
        self._detector = detector
        self._masks = masks
        self._threshold = detector.threshold(sensitivity)
        # Strength is measured in the detector's own levels, whatever the scale of its scores.
        gaps = [log_odds(detector.threshold(s)) - log_odds(self._threshold) for s in Sensitivity]
        self._step_up = max(LEAST_STEP, min((gap for gap in gaps if gap > 0), default=0))
        self._step_down = max(LEAST_STEP, min((-gap for gap in gaps if gap < 0), default=0))

    def masked(self, image: Image.Image) -> Image.Image:
        """Masks are painted in the view's mean colour, so that a fire beside one is still seen."""
        if not self._masks:
            return image
        mean = ImageStat.Stat(image.resize((16, 16), Image.Resampling.NEAREST)).mean
        painted = image.copy()
        for mask in self._masks:
            painted.paste(tuple(map(round, mean)), mask.in_pixels(image.size))
        return painted

    def at_whole(self, image: Image.Image) -> Judgement:
        """At the highest sensitivity, so that a near miss has a box to look at more closely."""
        return self._detector.judge_image(image, sensitivity=Sensitivity.HIGH)

    def at_crop(self, image: Image.Image, crop: Box) -> Finding | None:
        if crop.area > LARGEST_CROP:
            return None
        judgement = self._detector.judge_crop(image, crop, sensitivity=Sensitivity.HIGH)
        return self.finding(judgement, crop)

    def finding(self, judgement: Judgement, crop: Box = WHOLE) -> Finding | None:
        score, box = judgement.score or 0.0, judgement.box or crop
        masked = sum(shared_area(box, mask) for mask in self._masks) > 0.7 * box.area
        if not judgement.verdict.alarms or masked:
            return None
        margin = log_odds(score) - log_odds(self._threshold)
        strength = margin / (self._step_up if margin >= 0 else self._step_down)
        return Finding(replace(judgement, image=None), box, crop == WHOLE, min(strength, 1.0))

    def cleared(self, judgement: Judgement) -> Judgement:
        """A frame that time has not borne out is clear, and its score has to say so too."""
        score = min(judgement.score or 0.0, 0.99 * self._threshold)
        return replace(judgement, verdict=Verdict.CLEAR, score=score, box=None)


def crop_around(box: Box, size: tuple[int, int]) -> Box:
    """With enough surroundings to tell what the thing is."""
    return square_at(box.centre, max(window_side(size), 2 * longer_side(box, size)), size)
