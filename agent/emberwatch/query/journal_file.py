"""A journal as queries see it. It may be a copy under another name, or not exist yet."""

import time
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from emberwatch.descriptors.descriptor import Descriptor
from emberwatch.descriptors.extractor import Extractor, Vector
from emberwatch.journal.connections import JournalUnavailable
from emberwatch.journal.evidence import Evidence
from emberwatch.journal.pictures import Pictures
from emberwatch.journal.records import NotInJournal, SeenPicture
from emberwatch.journal.store import Store
from emberwatch.journal.vectors import Vectors
from emberwatch.pictures.picture import VIEW_SIDE
from emberwatch.pictures.view import view_of
from emberwatch.verdicts import Verdict

Ids = NDArray[np.int64]


class JournalFile:
    """The journal's own readers, which would create the file, behind a check that it is there."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._store = Store(self.path, resilient=False, clock=time.time)
        self.pictures = Pictures(self._store)
        self.stored = Vectors(self._store)
        self.evidence = Evidence(self._store, self.pictures)

    def revision(self) -> int | None:
        """Changes with every write; None while there is no journal."""
        return self._store.revision() if self.path.exists() else None

    def get(self, picture: int) -> SeenPicture:
        if not self.path.exists():
            raise NotInJournal(f"the journal has no picture {picture}: nothing was watched yet")
        return self.pictures.get(picture)

    def readable_count(self) -> int:
        counts = self.pictures.counts()
        return counts.total() - counts[Verdict.UNREADABLE]

    def readable_ids(self) -> Ids:
        query = "SELECT group_concat(id) AS ids FROM pictures WHERE verdict != 'unreadable'"
        [row] = self._store.history(query)
        return np.sort(np.fromstring(row["ids"] or "", np.int64, sep=","))

    def vectors(self, picture: int, descriptor: Descriptor) -> dict[str, Vector]:
        """Those not stored come from the picture's file or kept frame. Raises NotInJournal."""
        if error := self.get(picture).error:
            raise NotInJournal(f"picture {picture} was unreadable: {error}")
        vectors = self.stored.of(picture)
        if lacking := [each for each in descriptor.extractors if each.name not in vectors]:
            computed = self._computed(picture, lacking)
            # Keeping them only saves time later, and lets them outlive the file.
            with suppress(JournalUnavailable):
                self.stored.store(picture, computed)
            vectors |= computed
        return {each.name: vectors[each.name] for each in descriptor.extractors}

    def _computed(self, picture: int, extractors: list[Extractor]) -> dict[str, Vector]:
        try:
            view = view_of(self.evidence.image(picture, at_least=VIEW_SIDE))
        except NotInJournal:
            earlier = self.stored.of(picture, kindred=True)
            if any(each.name not in earlier for each in extractors):
                raise
            return {each.name: earlier[each.name] for each in extractors}
        return {each.name: each.of_view(view) for each in extractors}

    def close(self) -> None:
        self._store.close()
