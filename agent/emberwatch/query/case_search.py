"""The shipped cases and the user's own, searched as one."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from emberwatch.cases.labels import CaseError
from emberwatch.cases.records import UserCase
from emberwatch.cases.search import Index
from emberwatch.cases.shipped import ShippedCases
from emberwatch.cases.user import UserCases, UserMatrices
from emberwatch.descriptors.descriptor import Descriptor
from emberwatch.descriptors.extractor import Vector
from emberwatch.verdicts import Verdict

_SHIPPED_ID = re.compile(r"shipped-(\d{1,9})")


class Case(NamedTuple):
    """`source` is the data set of a shipped case, and the origin of the user's `own`."""

    id: str
    label: Verdict
    source: str
    own: bool = False
    note: str = ""


class _Own(NamedTuple):
    revision: int
    stored: UserMatrices
    rows: Mapping[str, int]
    searchable: Index


class CaseSearch:
    """Loads only what is asked for, and follows changes to the user's cases."""

    def __init__(self, home: Path | None = None) -> None:
        self._user = UserCases(home)
        self._shipped_indexes: dict[Descriptor, Index] = {}
        self._own_indexes: dict[Descriptor, _Own] = {}

    def __iter__(self) -> Iterator[Case]:
        yield from map(_own_case, self._user.list())
        yield from map(self._shipped_case, range(len(self._shipped)))

    def revision(self) -> int:
        return self._user.revision()

    def get(self, case_id: str) -> Case | None:
        if (row := self._shipped_row(case_id)) is not None:
            return self._shipped_case(row)
        case = self._user.get(case_id)
        return None if case is None else _own_case(case)

    def vectors(self, case_id: str, descriptor: Descriptor) -> dict[str, Vector]:
        if (row := self._shipped_row(case_id)) is not None:
            return {e.name: self._shipped.matrix(e.name)[row] for e in descriptor.extractors}
        own = self._own(descriptor)
        if case_id not in own.rows:
            raise CaseError(f"the case {case_id} was removed")
        return {name: matrix[own.rows[case_id]] for name, matrix in own.stored.matrices.items()}

    def search(
        self,
        descriptor: Descriptor,
        vectors: Mapping[str, Vector],
        k: int | None,
        radius: float,
        shipped: bool = True,
    ) -> list[tuple[Case, float]]:
        """Nearest first, with distances; of two equally near, the user's own."""
        own = self._own(descriptor)
        found = [
            (_own_case(own.stored.cases[row]), distance)
            for row, distance in own.searchable.search(vectors, k, radius).pairs()
        ]
        if shipped:
            matches = self._shipped_index(descriptor).search(vectors, k, radius)
            found += [(self._shipped_case(row), distance) for row, distance in matches.pairs()]
        return sorted(found, key=lambda pair: pair[1])[:k]

    @cached_property
    def _shipped(self) -> ShippedCases:
        return ShippedCases()

    def _shipped_index(self, descriptor: Descriptor) -> Index:
        if descriptor not in self._shipped_indexes:
            matrices = {e.name: self._shipped.matrix(e.name) for e in descriptor.extractors}
            self._shipped_indexes[descriptor] = Index(descriptor, matrices)
        return self._shipped_indexes[descriptor]

    def _own(self, descriptor: Descriptor) -> _Own:
        own, revision = self._own_indexes.get(descriptor), self._user.revision()
        if own is None or own.revision != revision:
            stored = self._user.matrices(extractor.name for extractor in descriptor.extractors)
            rows = {case.id: row for row, case in enumerate(stored.cases)}
            own = _Own(revision, stored, rows, Index(descriptor, stored.matrices))
            self._own_indexes[descriptor] = own
        return own

    def _shipped_row(self, case_id: str) -> int | None:
        match = _SHIPPED_ID.fullmatch(case_id)
        return int(match[1]) if match and int(match[1]) < len(self._shipped) else None

    def _shipped_case(self, row: int) -> Case:
        label = Verdict(self._shipped.labels[row])
        return Case(f"shipped-{row}", label, self._shipped.sources[row])


def _own_case(case: UserCase) -> Case:
    return Case(case.id, case.label, case.origin, own=True, note=case.note)
