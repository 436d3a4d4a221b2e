"""A user's case settles pictures of its own scene, unless something new has appeared in it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from emberwatch.cases.search import Index
from emberwatch.cases.user import UserCases, UserMatrices
from emberwatch.descriptors.descriptor import Descriptor
from emberwatch.detection.alignment import CELLS, Difference, difference
from emberwatch.detection.boxes import box_around, connected, with_neighbours
from emberwatch.detection.look import Look, part_of
from emberwatch.detection.voting import own_neighbour
from emberwatch.errors import EmberwatchError
from emberwatch.verdicts import WHOLE, Box, Neighbour

# The embedding says what is in a picture; colour says whether it may be this very scene.
SCENE_DESCRIPTOR = Descriptor.parse("0.5*CS/JF + 0.5*SC/CB")
_SCENE_RADIUS = 0.55
_SCENES_TRIED = 3
_MOST_CHANGED = 0.25
_MOST_CLOSE_LOOKS = 4
# Far below any alarm: new things are excused only if the network is sure they are harmless.
FAINT_EVIDENCE = -2.5


@dataclass(frozen=True)
class _Scene:
    sketch: Image.Image
    evidence: float


class Corrections:
    def __init__(self, store: UserCases, own: UserMatrices) -> None:
        self._store, self._own = store, own
        self._index = Index(SCENE_DESCRIPTOR, own.matrices)
        self._alarming = np.flatnonzero([case.label.alarms for case in own.cases])
        self._scene = lru_cache(64)(self._read_scene)

    def excusing(self, look: Look, within: Box = WHOLE) -> Neighbour | None:
        """The `clear` case that accounts for all there is to see in `within`."""
        for case, _, change in self._same_scenes(look):
            if case.label.alarms:
                return None
            if _nothing_new(look, change, within):
                return case
        return None

    def confirming(self, look: Look) -> Neighbour | None:
        """The fire or smoke case that this picture repeats."""
        if not len(self._alarming) or self.excusing(look):
            return None
        for case, scene, change in self._same_scenes(look, self._alarming):
            # Flames move, so a changed scene counts while its evidence has not weakened.
            burning_on = look.maps.evidence.max() > max(scene.evidence - 0.5, FAINT_EVIDENCE)
            if burning_on or not change.changed.any():
                return case
        return None

    def _same_scenes(
        self, look: Look, rows: NDArray[np.intp] | None = None
    ) -> list[tuple[Neighbour, _Scene, Difference]]:
        """The cases of this scene, the least changed first."""
        vectors = look.vectors(SCENE_DESCRIPTOR.extractors)
        found = []
        for row, distance in self._index.search(
            vectors, _SCENES_TRIED, _SCENE_RADIUS, rows
        ).pairs():
            try:
                scene = self._scene(self._own.cases[row].id)
            except EmberwatchError:  # removed this very moment, or locked
                break
            change = difference(look.sketch, scene.sketch)
            if (change.changed | change.unseen).mean() <= _MOST_CHANGED:
                found.append((own_neighbour(self._own, row, distance), scene, change))
        return sorted(found, key=lambda each: int(each[2].changed.sum()))

    def _read_scene(self, case_id: str) -> _Scene:
        look = Look(self._store.image(case_id))
        return _Scene(look.sketch, float(look.maps.evidence.max()))


def _nothing_new(look: Look, change: Difference, within: Box) -> bool:
    """Whether every changed place is harmless, both in the whole view and seen close up."""
    watched = _cells_under(within)
    changed, evidence = change.changed & watched, look.maps.evidence
    if (evidence[with_neighbours(changed)] > FAINT_EVIDENCE).any():
        return False
    if (evidence[change.unseen & watched] > 0).any():
        return False
    patches = list(_patches(changed))
    return len(patches) <= _MOST_CLOSE_LOOKS and all(
        Look(part_of(look.image, patch.widened(0.5))).maps.evidence.max() < FAINT_EVIDENCE
        for patch in patches
    )


def _cells_under(box: Box) -> NDArray[np.bool_]:
    starts = np.arange(CELLS) / CELLS
    rows = (starts + 1 / CELLS > box.y0) & (starts < box.y1)
    return np.outer(rows, (starts + 1 / CELLS > box.x0) & (starts < box.x1))


def _patches(cells: NDArray[np.bool_]) -> Iterator[Box]:
    while cells.any():
        patch = connected(int(cells.argmax()), cells)
        yield box_around(patch)
        cells = cells & ~patch
