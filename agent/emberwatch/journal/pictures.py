"""Reading pictures back: one, or a ranked and filtered page of a million.

Both big indexes begin with (source, verdict). A query asks each such group for its best few,
from the index alone, and merges them, so no combination of filters scans the table.
"""

import heapq
import math
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from emberwatch.journal.records import NotInJournal, SeenPicture
from emberwatch.journal.rows import Row, marks, picture_of
from emberwatch.journal.store import Store
from emberwatch.verdicts import Place

Order = Literal["score", "newest"]

# Up to this many pictures between two dates, sorting them beats walking down the ranks.
FEW_ENOUGH_TO_SORT = 8000
_IN_GROUP = "source = ? AND verdict = ? AND time >= ? AND time < ?"


@dataclass(frozen=True)
class Filter:
    """`verdicts` may hold "leaf". Dates are when a picture was taken, or else seen."""

    verdicts: Collection[str] = ()
    source: str | None = None
    since: float | None = None
    until: float | None = None

    @property
    def dated(self) -> bool:
        return self.since is not None or self.until is not None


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


class Pictures:
    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, picture: int) -> SeenPicture:
        return picture_of(self._row(picture))

    def _row(self, picture: int) -> Row:
        fits = 0 <= picture < 2**63
        rows = fits and self._store.lookup("SELECT * FROM pictures WHERE id = ?", picture)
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
        for group, size in self._groups(wanted).items():
            counts[group.verdict] += self._count(group, size) if wanted.dated else size
        return counts

    def page(
        self,
        wanted: Filter = EVERYTHING,
        order: Order = "score",
        after: int | None = None,
        limit: int = 60,
    ) -> Page:
        """Highest score or newest first. A late page costs no more than the first."""
        column = {"score": "rank", "newest": "time"}[order]
        start = (math.inf, 0) if after is None else (self._row(after)[column], after)
        tops = (self._top(group, column, start, limit + 1) for group in self._groups(wanted))
        ids = [key[1] for key in heapq.nlargest(limit + 1, (key for top in tops for key in top))]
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

    def _groups(self, wanted: Filter) -> dict[Group, int]:
        """Each with its size, whatever the dates."""
        since = -math.inf if wanted.since is None else wanted.since
        until = math.inf if wanted.until is None else wanted.until
        return {
            Group(row["source"], row["verdict"], since, until): row["pictures"]
            for row in self._store.history("SELECT * FROM tallies WHERE pictures > 0")
            if wanted.source in (None, row["source"])
            and (not wanted.verdicts or row["verdict"] in wanted.verdicts)
        }

    def _count(self, group: Group, at_most: int) -> int:
        sql = f"SELECT 1 FROM pictures INDEXED BY pictures_by_time WHERE {_IN_GROUP} LIMIT ?"
        rows = self._store.history(f"SELECT count(*) AS n FROM ({sql})", *group, at_most)
        return rows[0]["n"] if rows else 0

    def _top(
        self, group: Group, column: str, start: tuple[float, int], limit: int
    ) -> list[tuple[float, int]]:
        dated = math.isfinite(group.since) or math.isfinite(group.until)
        by_time = column == "time" or (
            dated and self._count(group, FEW_ENOUGH_TO_SORT) < FEW_ENOUGH_TO_SORT
        )
        index = "pictures_by_time" if by_time else "pictures_by_rank"
        rows = self._store.history(
            f"SELECT {column}, id FROM pictures INDEXED BY {index} WHERE {_IN_GROUP}"
            f" AND ({column}, id) < (?, ?) ORDER BY {column} DESC, id DESC LIMIT ?",
            *(*group, *start, limit),
        )
        return [(row[column], row["id"]) for row in rows]
