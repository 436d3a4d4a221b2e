"""The filters of the triage page, as they stand in its address."""

from datetime import date, datetime, time
from typing import Literal

from msgspec import Struct, structs

from emberwatch.console.filters import key
from emberwatch.console.visit import BadRequest
from emberwatch.journal.pictures import Filter
from emberwatch.verdicts import Verdict

JUDGED = (Verdict.FIRE, Verdict.SMOKE, Verdict.CLEAR)
# Windows has no local time outside these, and no picture is from there.
EARLIEST, LATEST = date(1971, 1, 1), date(2999, 1, 1)


class Choice(Struct, frozen=True):
    """`source` is a source's key. Both dates are included, in this computer's time zone."""

    verdict: Verdict | None = None
    source: str | None = None
    since: date | None = None
    until: date | None = None
    view: Literal["score", "newest", "positions"] = "score"
    after: int | None = None

    def __post_init__(self) -> None:
        if self.since and self.until and self.since > self.until:
            raise ValueError("the From date is after the To date")

    def query(self, **changes: object) -> dict[str, object]:
        """For a link to the first page of this choice, with some filters changed."""
        values = structs.asdict(self) | {"after": None} | changes
        return {name: value for name, value in values.items() if value is not None}

    def filter(self, sources: list[str], otherwise: tuple[Verdict, ...] = JUDGED) -> Filter:
        """`otherwise` are the verdicts to take if none was chosen."""
        names = {None: None} | {key(source): source for source in sources}
        if self.source not in names:
            raise BadRequest("the journal has no pictures from that source")
        verdicts = (self.verdict,) if self.verdict else otherwise
        since, until = _moment(self.since, time.min), _moment(self.until, time.max)
        return Filter(verdicts, names[self.source], since, until)


def _moment(day: date | None, at: time) -> float | None:
    return datetime.combine(min(max(day, EARLIEST), LATEST), at).timestamp() if day else None
