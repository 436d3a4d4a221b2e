"""When to try a file again that could not be judged, and when to say so."""

import time
from dataclasses import dataclass, field

from emberwatch.verdicts import Judgement

# How long a file must stay as it is before it is reported: if it looks half-written or busy,
# and if it does not.
UNFINISHED_SECONDS, BROKEN_SECONDS = 10.0, 2.0
# A copy may fill in a half-written file without changing its size or time.
GIVE_UP_SECONDS = 600
SHORTEST_RETRY, LONGEST_RETRY = 0.25, 30.0


@dataclass(frozen=True)
class Failure:
    """`content` is the hash of what failed to decode; None if the file could not even be read."""

    judgement: Judgement
    content: str | None
    since: float = field(default_factory=time.monotonic)
    reported: bool = False

    @property
    def is_due_for_report(self) -> bool:
        return not self.reported and self._until_report <= 0

    @property
    def retry_delay(self) -> float | None:
        """None if another try is pointless until the file changes."""
        age = time.monotonic() - self.since
        delay = min(max(age / 2, SHORTEST_RETRY), LONGEST_RETRY)
        if not self.reported:
            return min(delay, self._until_report)
        hopeful = self.judgement.unfinished and (self.content is None or age < GIVE_UP_SECONDS)
        return delay if hopeful else None

    @property
    def _until_report(self) -> float:
        patience = UNFINISHED_SECONDS if self.judgement.unfinished else BROKEN_SECONDS
        return self.since + patience - time.monotonic()
