"""Agreement over frames: a place that looked like fire or smoke, and the evidence since."""

from collections import deque
from dataclasses import dataclass

from emberwatch.sources.cameras.flicker import Motion
from emberwatch.verdicts import Box, Judgement, Verdict

ENOUGH_EVIDENCE = 1.0
# With MISS_WEIGHT, an alarm outlasts four seconds of being hidden.
MOST_EVIDENCE = 2.0
MISS_WEIGHT, NEAR_MISS_WEIGHT, STEADY_WEIGHT = -0.5, -0.1, -0.25
# Long enough for the three reports by which the journal knows that a fire has spread.
NEWS_SECONDS = 11.0
SETTLE_SECONDS = {Verdict.FIRE: 10.0, Verdict.SMOKE: 60.0}


@dataclass(frozen=True)
class Finding:
    """One look's result; `whole` says that it is not from a crop.

    `strength` is 0 at the alarm threshold and 1, which is sure, at the next stricter level's.
    A near miss is below 0, and -1 at the next looser level's.
    """

    judgement: Judgement
    box: Box
    whole: bool
    strength: float

    @property
    def alarms(self) -> bool:
        return self.strength >= 0

    @property
    def sure(self) -> bool:
        return self.strength >= 1

    def weight(self, motion: Motion) -> float:
        """Evidence per second. Crops count for less, as many more of them are looked at."""
        if motion is Motion.LIVELY:
            return 0.5 + 0.5 * self.strength if self.whole else 0.3 + 0.45 * self.strength
        if not self.alarms:
            return STEADY_WEIGHT
        if not self.whole:
            # From a fixed camera a crop shows something new. From a moving one, just anything.
            return 0.35 if self.sure and motion is not Motion.CARRIED else STEADY_WEIGHT
        # Flames always flicker, but far smoke can stand still for many seconds.
        excused = self.judgement.verdict is Verdict.SMOKE or motion is Motion.UNKNOWN
        return 0.5 if self.sure else 0.4 if excused else STEADY_WEIGHT


class Suspect:
    """Gains evidence while looks keep finding it, and loses it while they do not."""

    def __init__(self, finding: Finding, time: float) -> None:
        self.finding = finding
        # The last look that alarmed by itself.
        self.decisive = finding.judgement
        self.evidence = 0.0
        self.hits, self.misses_in_a_row = 1, 0
        self.confirmed_at: float | None = None
        self._last_look = time
        self._verdicts = deque([finding.judgement.verdict], maxlen=5)
        self._steady_seconds = 0.0

    @property
    def verdict(self) -> Verdict:
        fire = 2 * self._verdicts.count(Verdict.FIRE) > len(self._verdicts)
        return Verdict.FIRE if fire else Verdict.SMOKE

    @property
    def confirmed(self) -> bool:
        return self.confirmed_at is not None

    @property
    def is_news(self) -> bool:
        return self.confirmed_at is not None and self._last_look - self.confirmed_at < NEWS_SECONDS

    @property
    def gone(self) -> bool:
        return self.evidence <= 0 and self.misses_in_a_row >= 2

    @property
    def settled(self) -> bool:
        """It has stood still for longer than fire or smoke can."""
        return self._steady_seconds >= SETTLE_SECONDS[self.verdict]

    def found(self, finding: Finding, motion: Motion, time: float) -> None:
        """A near miss that keeps changing shape adds evidence, but is no hit."""
        weight = finding.weight(motion)
        if not finding.alarms and weight <= 0:
            self.missed(time, NEAR_MISS_WEIGHT)
            return
        self.finding = finding
        self.decisive = finding.judgement if finding.alarms else self.decisive
        self.hits, self.misses_in_a_row = self.hits + finding.alarms, 0
        self._verdicts.append(finding.judgement.verdict)
        # Two frames have to do where a third would be long in coming.
        several = self.hits >= (2 if time - self._last_look >= 2 else 3)
        seconds = self._advance(time, weight)
        change = -2 * seconds if motion is Motion.LIVELY else seconds
        self._steady_seconds = max(0.0, self._steady_seconds + change)
        if not self.confirmed and several and self.evidence >= ENOUGH_EVIDENCE - 0.05:
            self.confirmed_at = time

    def missed(self, time: float, weight: float = MISS_WEIGHT) -> None:
        self.misses_in_a_row += 1
        self._advance(time, weight)

    def _advance(self, time: float, weight: float) -> float:
        # One frame speaks for a second at most, however slow the camera.
        seconds = min(time - self._last_look, 1.0)
        self._last_look = time
        self.evidence = min(max(self.evidence + weight * seconds, 0.0), MOST_EVIDENCE)
        return seconds
