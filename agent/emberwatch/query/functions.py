"""The SQL functions. docs/sql.md is their manual.

Python's sqlite3 has no table-valued functions, so the searches return a JSON object of id and
distance, nearest first, which `json_each` turns into rows.
"""

import inspect
import json
import logging
import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from emberwatch.cases.search import majority
from emberwatch.descriptors.descriptor import Descriptor
from emberwatch.descriptors.extractor import Vector
from emberwatch.descriptors.registry import get_distance
from emberwatch.journal.records import NotInJournal
from emberwatch.journal.wording import legible
from emberwatch.pictures.picture import VIEW_SIDE
from emberwatch.query import arguments as parse
from emberwatch.query.binding import QueryError
from emberwatch.query.case_search import Case
from emberwatch.query.library import Library, Picture, stamp_of
from emberwatch.verdicts import Verdict

if TYPE_CHECKING:
    from emberwatch.detection.detector import Detector

log = logging.getLogger(__name__)

_WARNINGS_SHOWN = 5
# One picture's distance, row by row, costs about as much as this many pictures' at once.
_ROWS_PER_CALL = 20
_FEW_ROWS = 100
_LONGEST_PATH = 4096


@dataclass
class _Sweep:
    """One picture being measured against one journal picture after another."""

    key: object
    calls: int = 0
    due: int = _FEW_ROWS
    distances: dict[int, float] | None = None


class Functions:
    """Each public method but `call` is an SQL function."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self._detector = lru_cache(2)(self._new_detector)
        self._sweep = _Sweep(None)
        self._unusable: set[object] = set()

    def call(self, name: str, arguments: Sequence[object]) -> object:
        names, required = _parameters(name)
        if not required <= len(arguments) <= len(names):
            optional = "".join(f" [, {each}]" for each in names[required:])
            raise QueryError(f"write it as {name}({', '.join(names[:required])}{optional})")
        return getattr(self, name)(*arguments)

    def extract(self, picture: object, extractor: object) -> str | None:
        if "/" in str(extractor):
            raise QueryError(f"name an extractor alone, like CS, not {extractor}")
        vectors = self._vectors(picture, parse.as_descriptor(f"{extractor}/CB"))
        return None if vectors is None else json.dumps(next(iter(vectors.values())).tolist())

    def distance(self, a: object, b: object, descriptor: object = None) -> float:
        """What cannot be measured is infinitely far: NULL would sort before the nearest."""
        if a is None or b is None:
            return math.inf
        if descriptor is not None and "/" not in str(descriptor) and parse.is_list(a):
            formula = get_distance(str(descriptor))
            return float(formula.between(parse.as_vector(a), parse.as_vector(b))[0])
        if isinstance(b, int) and (swept := self._swept(a, b, descriptor)) is not None:
            return swept
        parsed = parse.as_descriptor(descriptor)
        first, second = self._vectors(a, parsed), self._vectors(b, parsed)
        return float(parsed.between(first, second)[0]) if first and second else math.inf

    def knn(self, picture: object, k: object, descriptor: object = None, ids: object = None) -> str:
        return self._pictures(picture, parse.as_count(k), math.inf, descriptor, ids)

    def within(
        self, picture: object, radius: object, descriptor: object = None, ids: object = None
    ) -> str:
        return self._pictures(picture, None, parse.as_radius(radius), descriptor, ids)

    def knn_cases(self, picture: object, k: object, descriptor: object = None) -> str:
        found = self._cases(picture, parse.as_count(k), math.inf, descriptor)
        return _as_json((case.id, distance) for case, distance in found)

    def within_cases(self, picture: object, radius: object, descriptor: object = None) -> str:
        found = self._cases(picture, None, parse.as_radius(radius), descriptor)
        return _as_json((case.id, distance) for case, distance in found)

    def case_label(self, case: object) -> str | None:
        found = self.library.cases.get(str(case))
        return None if found is None else found.label.value

    def case_source(self, case: object) -> str | None:
        found = self.library.cases.get(str(case))
        return None if found is None else legible(found.source)

    def classify(self, picture: object, descriptor: object = None, k: object = None) -> str | None:
        """With `k`, the majority of the k nearest cases; without, the verdict of `scan`."""
        if k is not None:
            found = self._cases(picture, parse.as_count(k), math.inf, descriptor)
            return majority(case.label.value for case, _ in found) if found else None
        if picture is None:
            return None
        subject = None if parse.is_list(picture) else self._identify(picture)
        if subject is None or isinstance(subject, Case):
            raise QueryError("a vector or a case can only be classified by a vote: give k")
        detector = self._detector(None if descriptor is None else str(descriptor))
        if isinstance(subject, int):
            return self._judge_again(detector, subject)
        return detector.judge(subject).verdict.value

    def _pictures(
        self, picture: object, k: int | None, radius: float, descriptor: object, ids: object
    ) -> str:
        if ids is None and parse.is_list(descriptor):
            descriptor, ids = None, descriptor
        parsed = parse.as_descriptor(descriptor)
        among = None if ids is None else parse.as_ids(ids)
        if (vectors := self._vectors(picture, parsed)) is None:
            return _as_json([])
        return _as_json(self.library.journal_search(parsed).search(vectors, k, radius, among))

    def _cases(
        self, picture: object, k: int | None, radius: float, descriptor: object
    ) -> list[tuple[Case, float]]:
        parsed = parse.as_descriptor(descriptor)
        vectors = self._vectors(picture, parsed)
        return [] if vectors is None else self.library.cases.search(parsed, vectors, k, radius)

    def _swept(self, a: object, b: int, descriptor: object) -> float | None:
        """Once a query has gone through a fair part of the journal, measure all of it at once."""
        key = (a, isinstance(a, str) and stamp_of(a), descriptor)
        if self._sweep.key != key:
            self._sweep = _Sweep(key)
        sweep = self._sweep
        sweep.calls += 1
        if sweep.calls == _FEW_ROWS:
            sweep.due = max(_FEW_ROWS, self.library.journal.readable_count() // _ROWS_PER_CALL)
        if sweep.calls == sweep.due:
            parsed = parse.as_descriptor(descriptor)
            if vectors := self._vectors(a, parsed):
                sweep.distances = self.library.journal_search(parsed).distances(vectors)
        return sweep.distances.get(b) if sweep.distances else None

    def _vectors(self, value: object, descriptor: Descriptor) -> dict[str, Vector] | None:
        """None for NULL, and for a journal picture that has none and cannot be given any."""
        if value is None:
            return None
        if parse.is_list(value) and not stamp_of(str(value)):
            return parse.as_vectors(value, descriptor)
        picture = self._identify(value)
        if isinstance(picture, int) and self.library.journal.get(picture).error:
            return None
        try:
            return self.library.vectors(picture, descriptor)
        except NotInJournal as error:
            self._warn_once(picture, f"no vectors for {descriptor} are stored, and {error}")
            return None

    def _identify(self, value: object) -> Picture:
        if isinstance(value, bytes):
            # The journal keeps a name that is not valid UTF-8 as a BLOB.
            is_name = len(value) < _LONGEST_PATH and b"\0" not in value
            return Path(os.fsdecode(value)) if is_name else value
        return value if isinstance(value, int) else self.library.identify(str(value))

    def _new_detector(self, descriptor: str | None) -> "Detector":
        from emberwatch.detection.detector import Detector
        from emberwatch.settings import load_settings

        home = self.library.home
        return Detector(descriptor, load_settings(home).sensitivity, home)

    def _judge_again(self, detector: "Detector", picture: int) -> str:
        self.library.journal.get(picture)
        try:
            image = self.library.journal.evidence.image(picture, at_least=VIEW_SIDE)
        except NotInJournal as error:
            self._warn_once(picture, str(error))
            return Verdict.UNREADABLE.value
        return detector.judge_image(image).verdict.value

    def _warn_once(self, picture: object, cause: str) -> None:
        if picture not in self._unusable and len(self._unusable) <= _WARNINGS_SHOWN:
            self._unusable.add(picture)
            more = len(self._unusable) > _WARNINGS_SHOWN
            log.warning("Left out: %s.", "more pictures like these" if more else cause)


@cache
def _parameters(name: str) -> tuple[list[str], int]:
    """Their names, and how many are required."""
    _, *parameters = inspect.signature(getattr(Functions, name)).parameters.values()
    return [each.name for each in parameters], sum(p.default is p.empty for p in parameters)


def _as_json(found: Iterable[tuple[object, float]]) -> str:
    return json.dumps(dict(found))
