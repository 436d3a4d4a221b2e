"""The one way from a picture to a judgement."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from emberwatch.cases.shipped import ShippedCases
from emberwatch.descriptors import embedding
from emberwatch.descriptors.default import DEFAULT_DESCRIPTOR
from emberwatch.descriptors.descriptor import Descriptor
from emberwatch.detection import tiles
from emberwatch.detection.boxes import box_around_peak
from emberwatch.detection.lessons import Lessons, ResilientLessons
from emberwatch.detection.look import Look, part_of, show_to_network
from emberwatch.detection.voting import (
    BalancedVoters,
    Calibration,
    MajorityVoters,
    Vote,
    Voters,
    log_odds,
    probability,
)
from emberwatch.pictures.loading import load_frames
from emberwatch.pictures.picture import VIEW_SIDE, Picture, UnreadablePicture
from emberwatch.pictures.view import load_scaler
from emberwatch.verdicts import Box, Judgement, Neighbour, Sensitivity, Verdict

Loader = Callable[[Path | bytes, int | None], list[Picture]]
# Twenty tiles are twenty chances of a false alarm, so each needs stronger evidence (log-odds).
TILE_HANDICAP = 1.0
# What is left of the doubt once a user has labelled this very scene.
_CORRECTED_DOUBT = 0.001


class _File(NamedTuple):
    source: Path | bytes
    frames: list[tuple[Picture, Look]]
    refusal: Judgement | None = None


class Detector:
    """Judges pictures against the shipped cases and the user's. Safe to share between threads.

    `descriptor` is written like `CS/JF` or `0.7*CS/JF + 0.3*SC/CB`. `home` holds the user's
    cases, which take effect as they change; if they cannot be read that is an error, unless
    `resilient`. `load` decodes files. Without `explain`, judgements are the same but sooner, and
    may lack their neighbours and vectors.
    """

    def __init__(
        self,
        descriptor: str | None = None,
        sensitivity: Sensitivity | str = Sensitivity.NORMAL,
        home: Path | None = None,
        load: Loader = load_frames,
        resilient: bool = False,
        explain: bool = True,
    ) -> None:
        self.descriptor = Descriptor.parse(descriptor or DEFAULT_DESCRIPTOR)
        self.sensitivity = Sensitivity(sensitivity)
        self._load, self._explain = load, explain
        self._extractors = self.descriptor.extractors
        self._locates = embedding.EXTRACTOR in self._extractors
        # A damaged install fails now, not at the first picture.
        load_scaler()
        if self._locates:
            embedding.network(embedding.MODEL)
            embedding.network(embedding.CLOSER_MODEL)
        self._voters = self._voters_for(ShippedCases())
        following = ResilientLessons if resilient else Lessons
        self._lessons = following(home, self._voters, self._extractors)
        self._lessons.current()

    def case_trouble(self) -> str | None:
        """Why a resilient detector is going on without the user's cases, if it is."""
        self._lessons.current()
        return self._lessons.trouble

    def threshold(self, sensitivity: Sensitivity | str | None = None) -> float:
        """The score from which a picture alarms."""
        return self._voters.thresholds[Sensitivity(sensitivity or self.sensitivity)]

    def judge(
        self,
        source: Path | str | bytes,
        *,
        thorough: bool = False,
        sensitivity: Sensitivity | str | None = None,
    ) -> Judgement:
        """A picture file, or its bytes. An animation is as bad as its worst frame.

        `thorough` also searches a large picture tile by tile. A bad file does not raise: its
        verdict is `unreadable`.
        """
        return self.judge_many([source], thorough=thorough, sensitivity=sensitivity)[0]

    def judge_many(
        self,
        sources: Iterable[Path | str | bytes],
        *,
        thorough: bool = False,
        sensitivity: Sensitivity | str | None = None,
    ) -> list[Judgement]:
        """What `judge` says of each, but sooner. All are in memory at once, so give a few dozen.

        Each step is done for all pictures before the next, while its code and tables are cached.
        """
        threshold = self.threshold(sensitivity)
        files = [self._opened(s if isinstance(s, bytes) else Path(s)) for s in sources]
        if self._locates:
            show_to_network([look for file in files for _, look in file.frames])
        return [file.refusal or self._judged(file, threshold, thorough) for file in files]

    def judge_image(
        self, image: Image.Image, *, sensitivity: Sensitivity | str | None = None
    ) -> Judgement:
        """One look at an upright RGB image."""
        return self._whole_look(Look(image), self.threshold(sensitivity))

    def judge_crop(
        self, frame: Image.Image, crop: Box, *, sensitivity: Sensitivity | str | None = None
    ) -> Judgement:
        """One look at part of a frame. The box is in fractions of the whole frame."""
        return self._crop_look(frame, crop, self.threshold(sensitivity))

    def _opened(self, source: Path | bytes) -> _File:
        try:
            return _File(source, [(p, Look(p.image)) for p in self._load(source, VIEW_SIDE)])
        except UnreadablePicture as error:
            return _File(source, [], _unreadable(error))

    def _judged(self, file: _File, threshold: float, thorough: bool) -> Judgement:
        first = _worst([self._first_look(*frame, threshold) for frame in file.frames])
        if not (thorough and first.wants_second_look):
            return first
        try:
            frames = self._load(file.source, tiles.DECODED_SIDE)
        except UnreadablePicture as error:
            return _unreadable(error)
        tiled = _worst([self._tiled_look(frame.image, threshold) for frame in frames])
        if not tiled.verdict.alarms:
            return replace(first, wants_second_look=False)
        return replace(tiled, taken=first.taken, place=first.place, vectors=first.vectors)

    def _first_look(self, picture: Picture, look: Look, threshold: float) -> Judgement:
        judgement = self._whole_look(look, threshold)
        may_hide_fire = tiles.is_large(picture.full_size) and not judgement.verdict.alarms
        return replace(
            judgement, taken=picture.taken, place=picture.place, wants_second_look=may_hide_fire
        )

    def _tiled_look(self, image: Image.Image, threshold: float) -> Judgement:
        parts = tiles.tiles_of(image.size)
        return _worst([self._crop_look(image, part, threshold, TILE_HANDICAP) for part in parts])

    def _whole_look(self, look: Look, threshold: float) -> Judgement:
        corrections = self._lessons.current()
        judgement = self._vote(look, threshold)
        if corrections is None:
            return judgement
        if judgement.verdict.alarms:
            return _excused(judgement, corrections.excusing(look))
        return self._confirmed(judgement, corrections.confirming(look), look)

    def _crop_look(
        self, frame: Image.Image, crop: Box, threshold: float, handicap: float = 0.0
    ) -> Judgement:
        corrections = self._lessons.current()
        judgement = self._vote(Look(part_of(frame, crop)), threshold, handicap)
        box = judgement.box.inside(crop) if judgement.box else None
        judgement = replace(judgement, box=box, image=frame)
        if corrections is None or not judgement.verdict.alarms:
            return judgement
        return _excused(judgement, corrections.excusing(Look(frame), box or crop))

    def _vote(self, look: Look, threshold: float, handicap: float = 0.0) -> Judgement:
        vote = self._outcome(look)
        score = probability(log_odds(vote.score) - handicap) if handicap else vote.score
        verdict = vote.kind if score >= threshold else Verdict.CLEAR
        return Judgement(
            verdict,
            score,
            self._box(look, verdict),
            neighbours=vote.neighbours,
            vectors=look.vectors(self._extractors) if self._explain else {},
            image=look.image,
        )

    def _outcome(self, look: Look) -> Vote:
        foregone = self._voters.foregone(look)
        if foregone and not self._explain:
            return foregone
        vote = self._voters.vote(look.query(self._extractors))
        return replace(foregone, neighbours=vote.neighbours) if foregone else vote

    def _box(self, look: Look, verdict: Verdict) -> Box | None:
        if not (verdict.alarms and self._locates):
            return None
        fire, smoke = (look.closer_maps or look.maps).logits
        return box_around_peak(fire if verdict is Verdict.FIRE else smoke)

    def _confirmed(self, judgement: Judgement, case: Neighbour | None, look: Look) -> Judgement:
        if case is None:
            return judgement
        return replace(
            _citing(judgement, case), score=1 - _CORRECTED_DOUBT, box=self._box(look, case.label)
        )

    def _voters_for(self, shipped: ShippedCases) -> Voters:
        if self.descriptor == Descriptor.parse(DEFAULT_DESCRIPTOR):
            return BalancedVoters(self.descriptor, shipped, Calibration.of(shipped))
        return MajorityVoters(self.descriptor, shipped)


def _unreadable(error: UnreadablePicture) -> Judgement:
    return Judgement(Verdict.UNREADABLE, error=str(error), unfinished=error.unfinished)


def _worst(judgements: list[Judgement]) -> Judgement:
    return max(judgements, key=lambda each: (each.verdict is Verdict.FIRE, each.score))


def _excused(judgement: Judgement, case: Neighbour | None) -> Judgement:
    if case is None:
        return judgement
    return replace(_citing(judgement, case), score=_CORRECTED_DOUBT, box=None)


def _citing(judgement: Judgement, case: Neighbour) -> Judgement:
    others = (each for each in judgement.neighbours if each.user_case != case.user_case)
    return replace(judgement, verdict=case.label, neighbours=(case, *others))
