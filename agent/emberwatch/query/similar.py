"""The pictures most like a given one, among the cases and all that the agent has seen."""

import math
import threading
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from emberwatch.cases.store import batches
from emberwatch.descriptors.default import DEFAULT_DESCRIPTOR
from emberwatch.descriptors.descriptor import Descriptor
from emberwatch.descriptors.extractor import Vector
from emberwatch.errors import EmberwatchError
from emberwatch.journal.records import SeenPicture
from emberwatch.journal.rows import LEAF
from emberwatch.query.case_search import Case
from emberwatch.query.library import Library

# `own` is the journal and the user's cases, without the shipped ones.
Among = Literal["all", "cases", "journal", "own"]
USUAL_COUNT = 10


@dataclass(frozen=True)
class Similar:
    """A neighbour: a case, with its id in `case`, or a `picture` of the journal.

    A picture's `label` is a person's if it has one, else the detector's verdict, or `leaf`.
    """

    kind: Literal["shipped", "case", "journal"]
    label: str
    distance: float
    source: str
    path: str | None = None
    case: str | None = None
    picture: int | None = None

    def as_json(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if value is not None}


class Searcher:
    """Keeps the vectors in memory between queries. Safe to share between threads."""

    def __init__(self, home: Path | None = None, descriptor: str | None = None) -> None:
        self.descriptor = Descriptor.parse(DEFAULT_DESCRIPTOR if descriptor is None else descriptor)
        self._library = Library(home)
        self._lock = threading.Lock()

    def similar(
        self,
        picture: Path | str | bytes | int,
        k: int | None = USUAL_COUNT,
        among: Among = "all",
        radius: float = math.inf,
    ) -> list[Similar]:
        """At most `k` neighbours within `radius`, nearest first.

        `picture` is a file, its content, or the id of a journal picture or a case, which is
        then not its own neighbour.
        """
        _check(k, among, radius)
        with self._lock:
            query = self._library.identify(picture) if isinstance(picture, str) else picture
            vectors = self._library.vectors(query, self.descriptor)
            with_itself = None if k is None else k + 1
            found = self._cases(vectors, with_itself, radius, among)
            found += self._pictures(vectors, with_itself, radius) if among != "cases" else []
        itself = query.id if isinstance(query, Case) else query
        others = [each for each in found if itself not in (each.case, each.picture)]
        return sorted(others, key=lambda each: each.distance)[:k]

    @property
    def left_out(self) -> list[int]:
        """Journal pictures that searches so far could not compare: no vector, file or frame."""
        return list(self._library.journal_search(self.descriptor).left_out)

    def close(self) -> None:
        self._library.close()

    def _cases(
        self, vectors: Mapping[str, Vector], k: int | None, radius: float, among: Among
    ) -> list[Similar]:
        if among == "journal":
            return []
        found = self._library.cases.search(self.descriptor, vectors, k, radius, among != "own")
        return [_of_case(case, distance) for case, distance in found]

    def _pictures(
        self, vectors: Mapping[str, Vector], k: int | None, radius: float
    ) -> list[Similar]:
        distances = dict(self._library.journal_search(self.descriptor).search(vectors, k, radius))
        return [
            _of_picture(picture, distances[picture.id])
            for batch in batches(list(distances))
            for picture in self._library.journal.pictures.many(batch)
        ]


def similar(
    picture: Path | str | bytes | int,
    k: int | None = USUAL_COUNT,
    among: Among = "all",
    radius: float = math.inf,
    *,
    descriptor: str | None = None,
    home: Path | None = None,
) -> list[Similar]:
    """One query: see `Searcher.similar`. For several, keep a `Searcher`."""
    with closing(Searcher(home, descriptor)) as searcher:
        return searcher.similar(picture, k, among, radius)


def _check(k: int | None, among: str, radius: float) -> None:
    if k is not None and k < 1:
        raise EmberwatchError(f"the number of neighbours must be 1 or more, not {k}")
    if among not in get_args(Among):
        raise EmberwatchError(f"cannot search among {among!r}: use {', '.join(get_args(Among))}")
    if math.isnan(radius):
        raise EmberwatchError("the radius must be a number")


def _of_case(case: Case, distance: float) -> Similar:
    if case.own:
        return Similar("case", case.label.value, distance, case.source, case.source, case.id)
    return Similar("shipped", case.label.value, distance, case.source, case=case.id)


def _of_picture(picture: SeenPicture, distance: float) -> Similar:
    label = str(picture.label or picture.verdict or LEAF)
    return Similar("journal", label, distance, picture.source, picture.path, picture=picture.id)
