"""Reading pictures back: one, or a ranked and filtered page of a million.

Both big indexes begin with (source, verdict). A query asks each such group for its best few,
from the index alone, and merges them, so no combination of filters scans the table. Ties with
the last page's end are sought apart: comparing (key, id) pairs makes SQLite walk the index.
"""

import heapq
import math
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Literal, NamedTuple

from emberwatch.journal.records import NotInJournal, SeenPicture
from emberwatch.journal.rows import Row, marks, picture_of
from emberwatch.journal.store import Store
from emberwatch.verdicts import Place

Order = Literal["score", "newest"]

# A rank or a time, and the picture's id.
Key = tuple[float, int]

DAY_S = 86_400
END_OF_TIME = 1e12
# To fill a page from one picture in n, a walk down the ranks passes about this many times n.
WALK_PER_PAGE = 60
_IN_GROUP = "source = ? AND verdict = ? AND time >= ? AND time < ?"
_COUNT = f"SELECT count(*) AS n FROM pictures INDEXED BY pictures_by_time WHERE {_IN_GROUP}"


@dataclass(frozen=True)
class Filter:
    """`verdicts` may hold "leaf". Dates are when a picture was taken, or else seen."""

    verdicts: Collection[str] = ()
    source: str | None = None
    since: float | None = None
    until: float | None = None


EVERYTHING = Filter()


@dataclass(frozen=True)
class Page:
    """Pass `next` as `after` for the page that follows; it is None on the last."""

    pictures: list[SeenPicture]
    next: int | None


class Position(NamedTuple):
    picture: int
    verdict: str
    place: Place


class Group(NamedTuple):
    """The values for `_IN_GROUP`."""

    source: str
    verdict: str
    since: float
    until: float


def is_id(number: int) -> bool:
    """SQLite cannot even look for a larger one."""
    return 0 <= number < 2**63


class Pictures:
    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, picture: int) -> SeenPicture:
        return picture_of(self._row(picture))

    def _row(self, picture: int) -> Row:
        rows = is_id(picture) and self._store.lookup("SELECT * FROM pictures WHERE id = ?", picture)
        if not rows:
            raise NotInJournal(f"the journal has no picture {picture}")
        return rows[0]

    def many(self, pictures: Iterable[int]) -> list[SeenPicture]:
        """In the order given, less those that are gone."""
        ids = [int(picture) for picture in pictures]
        rows = self._store.history(f"SELECT * FROM pictures WHERE id IN ({marks(ids)})", *ids)
        found = {row["id"]: row for row in rows}
        return [picture_of(found[picture]) for picture in ids if picture in found]

    def latest(self, source: str) -> SeenPicture | None:
        """The last to be judged, whenever it was taken."""
        sql = "SELECT * FROM pictures WHERE source = ? ORDER BY id DESC LIMIT 1"
        rows = self._store.lookup(sql, source)
        return picture_of(rows[0]) if rows else None

    def sources(self) -> list[str]:
        return sorted({group.source for group in self._groups(EVERYTHING)})

    def counts(self, wanted: Filter = EVERYTHING) -> Counter[str]:
        """By verdict."""
        counts: Counter[str] = Counter()
        for group in self._groups(wanted):
            counts[group.verdict] += self._count(group)
        return counts

    def page(
        self,
        wanted: Filter = EVERYTHING,
        order: Order = "score",
        after: int | None = None,
        limit: int = 60,
    ) -> Page:
        """Highest score or newest first. A late page costs no more than the first."""
        column, top = {"score": ("rank", self._best), "newest": ("time", self._newest)}[order]
        start = (math.inf, 0) if after is None else (self._row(after)[column], after)
        tops = (top(group, start, limit + 1) for group in self._groups(wanted))
        ids = [key[1] for key in heapq.nlargest(limit + 1, chain(*tops))]
        return Page(self.many(ids[:limit]), ids[limit - 1] if len(ids) > limit else None)

    def places(self, wanted: Filter = EVERYTHING, limit: int = 2000) -> list[Position]:
        """Where the highest-scoring pictures with a position were taken."""
        sql = (
            "SELECT id, verdict, rank, latitude, longitude FROM pictures"
            f" INDEXED BY pictures_with_place WHERE {_IN_GROUP} AND latitude IS NOT NULL"
            " AND rank >= ? ORDER BY rank DESC LIMIT ?"
        )
        best: list[Row] = []
        for group in sorted(self._groups(wanted), key=lambda group: group.verdict == "clear"):
            to_beat = best[-1]["rank"] if len(best) == limit else -1
            best += self._store.history(sql, *group, to_beat, limit)
            best = sorted(best, key=lambda row: -row["rank"])[:limit]
        return [Position(r["id"], r["verdict"], Place(r["latitude"], r["longitude"])) for r in best]

    def _groups(self, wanted: Filter) -> list[Group]:
        period = max(0, wanted.since or 0), END_OF_TIME if wanted.until is None else wanted.until
        rows = self._store.history("SELECT DISTINCT source, verdict FROM tallies WHERE pictures")
        return [
            Group(row["source"], row["verdict"], *period)
            for row in rows
            if wanted.source in (None, row["source"])
            and (not wanted.verdicts or row["verdict"] in wanted.verdicts)
        ]

    def _count(self, group: Group) -> int:
        """Whole days come from the tallies; only the hours at either end are counted."""
        first, end = math.ceil(group.since / DAY_S), math.floor(group.until / DAY_S)
        if first > end:
            return self._number(_COUNT, *group)
        ends = group._replace(until=first * DAY_S), group._replace(since=end * DAY_S)
        return self._tally(group, first, end) + sum(self._number(_COUNT, *part) for part in ends)

    def _tally(self, group: Group, first_day: float, end_day: float) -> int:
        sql = "SELECT total(pictures) AS n FROM tallies WHERE source = ? AND verdict = ?"
        sql += " AND day >= ? AND day < ?"
        return self._number(sql, group.source, group.verdict, first_day, end_day)

    def _number(self, sql: str, *values: object) -> int:
        return sum(int(row["n"]) for row in self._store.history(sql, *values))

    def _best(self, group: Group, start: Key, limit: int) -> list[Key]:
        index = "pictures_by_time" if self._is_few(group) else "pictures_by_rank"
        select = f"SELECT rank AS key, id FROM pictures INDEXED BY {index} WHERE {_IN_GROUP}"
        ties = self._keys(f"{select} AND rank = ? AND id < ?", *group, *start, limit)
        return ties + self._keys(f"{select} AND rank < ?", *group, start[0], limit)

    def _newest(self, group: Group, start: Key, limit: int) -> list[Key]:
        select = "SELECT time AS key, id FROM pictures INDEXED BY pictures_by_time WHERE"
        earlier = group._replace(until=min(group.until, start[0]))
        keys = self._keys(f"{select} {_IN_GROUP}", *earlier, limit)
        if group.since <= start[0] < group.until:
            ties = f"{select} source = ? AND verdict = ? AND time = ? AND id < ?"
            keys += self._keys(ties, group.source, group.verdict, *start, limit)
        return keys

    def _keys(self, select: str, *values: object) -> list[Key]:
        rows = self._store.history(f"{select} ORDER BY key DESC, id DESC LIMIT ?", *values)
        return [(row["key"], row["id"]) for row in rows]

    def _is_few(self, group: Group) -> bool:
        """Whether sorting the period's pictures beats walking down the ranks to find them."""
        if (group.since, group.until) == (0, END_OF_TIME):
            return False
        return self._count(group) ** 2 < WALK_PER_PAGE * self._tally(group, 0, END_OF_TIME)
