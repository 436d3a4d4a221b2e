"""Every picture in the journal under one descriptor, loaded once and then kept up to date."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import reduce
from typing import NamedTuple

import numpy as np

from emberwatch.cases.search import Index
from emberwatch.descriptors.descriptor import Descriptor
from emberwatch.descriptors.distances import Rows
from emberwatch.descriptors.extractor import Matrix, Vector
from emberwatch.journal.records import NotInJournal
from emberwatch.journal.wording import counted
from emberwatch.query.journal_file import Ids, JournalFile

log = logging.getLogger(__name__)

# New pictures join the last part while it is this small, which keeps the parts few and cheap.
_SMALL_PART = 2000
_WORTH_A_NOTICE = 200
_IDS_NAMED = 5


class _Part(NamedTuple):
    """Row i of the index is picture `ids[i]`; the ids ascend."""

    ids: Ids
    vectors: Index

    def rows_of(self, among: Ids | None) -> Rows:
        return None if among is None else np.flatnonzero(np.isin(self.ids, among))


class JournalSearch:
    """Not for two threads at once."""

    def __init__(self, journal: JournalFile, descriptor: Descriptor) -> None:
        self._journal = journal
        self._descriptor = descriptor
        self._names = [extractor.name for extractor in descriptor.extractors]
        self._parts: list[_Part] = []
        self._revision: int | None = None
        # Pictures that lack a vector, with neither file nor frame to compute it from.
        self.left_out: list[int] = []

    def search(
        self, vectors: Mapping[str, Vector], k: int | None, radius: float, among: Ids | None = None
    ) -> list[tuple[int, float]]:
        """Picture ids and distances, nearest first; of two equally near, the earlier."""
        self._refresh()
        found: list[tuple[float, int]] = []
        for part in self._parts:
            rows, distances = part.vectors.search(vectors, k, radius, part.rows_of(among))
            found = sorted([*found, *zip(distances.tolist(), part.ids[rows].tolist(), strict=True)])
            if k is not None and len(found) >= k:
                found, radius = found[:k], found[k - 1][0]
        return [(picture, distance) for distance, picture in found]

    def distances(self, vectors: Mapping[str, Vector]) -> dict[int, float]:
        """From `vectors` to every picture, by the plain formulas."""
        self._refresh()
        result: dict[int, float] = {}
        for ids, index in self._parts:
            distances = self._descriptor.between(vectors, index.matrices)
            result.update(zip(ids.tolist(), distances.tolist(), strict=True))
        return result

    def _refresh(self) -> None:
        revision = self._journal.revision()
        if revision is None or revision == self._revision:
            return
        self._load_newer()
        known = sum(len(part.ids) for part in self._parts) + len(self.left_out)
        if known != self._journal.readable_count():
            self._reconcile()
        self._revision = revision

    def _load_newer(self) -> None:
        last = max((int(part.ids[-1]) for part in self._parts), default=0)
        stored = {name: self._journal.stored.matrix(name, after=last) for name in self._names}
        ids = reduce(_common, (ids for ids, _ in stored.values()))
        self._append(ids, {name: _only(ids, *stored[name]) for name in self._names})

    def _reconcile(self) -> None:
        """Forget pruned pictures, and find vectors for those that have none stored."""
        present = self._journal.readable_ids()
        parts, self._parts = self._parts, []
        for part in parts:
            self._keep(part, _common(part.ids, present))
        lacking = np.setdiff1d(present, np.concatenate([present[:0], *(p.ids for p in parts)]))
        self.left_out = lacking[np.isin(lacking, self.left_out)].tolist()
        self._compute(np.setdiff1d(lacking, self.left_out).tolist())

    def _keep(self, part: _Part, ids: Ids) -> None:
        if len(ids) == len(part.ids):
            self._parts.append(part)
        else:
            self._append(
                ids, {n: _only(ids, part.ids, m) for n, m in part.vectors.matrices.items()}
            )

    def _compute(self, pictures: Sequence[int]) -> None:
        if len(pictures) >= _WORTH_A_NOTICE:
            log.warning(
                "Computing %s for %s, once...", self._kind, counted(len(pictures), "picture")
            )
        computed = {}
        for picture in pictures:
            with suppress(NotInJournal):
                computed[picture] = self._journal.vectors(picture, self._descriptor)
        matrices = {
            name: np.array([row[name] for row in computed.values()]) for name in self._names
        }
        self._append(np.array(list(computed), np.int64), matrices)
        if lost := [picture for picture in pictures if picture not in computed]:
            self.left_out += lost
            log.warning("%s", self._explanation(lost))

    def _append(self, ids: Ids, matrices: Mapping[str, Matrix]) -> None:
        if not len(ids):
            return
        if self._parts and len(self._parts[-1].ids) < _SMALL_PART:
            last = self._parts.pop()
            ids = np.concatenate([last.ids, ids])
            order = ids.argsort()
            earlier = last.vectors.matrices
            ids = ids[order]
            matrices = {n: np.concatenate([earlier[n], matrices[n]])[order] for n in self._names}
        self._parts.append(_Part(ids, Index(self._descriptor, matrices)))

    @property
    def _kind(self) -> str:
        return f"{' + '.join(self._names)} vectors"

    def _explanation(self, lost: Sequence[int]) -> str:
        ids = ", ".join(map(str, lost[:_IDS_NAMED])) + (", ..." if len(lost) > _IDS_NAMED else "")
        return (
            f"Left out: {counted(len(lost), 'picture')} of the journal (id {ids}) without "
            f"{self._kind}, and with the file to compute them from gone or changed."
        )


def _common(some: Ids, others: Ids) -> Ids:
    return some[np.isin(some, others)]


def _only(wanted: Ids, ids: Ids, matrix: Matrix) -> Matrix:
    """The rows of `wanted`, which are among the ascending `ids`."""
    return matrix if len(wanted) == len(ids) else matrix[ids.searchsorted(wanted)]
