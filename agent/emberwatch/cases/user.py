"""The cases that a user has added. Each keeps its picture, so it outlives any extractor."""

from __future__ import annotations

import builtins
import logging
import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image

from emberwatch.cases.labels import CaseError, parse_label
from emberwatch.cases.records import (
    COLUMNS,
    Reading,
    UserCase,
    WholeCase,
    find_case,
    id_of,
    relabel,
    write_readings,
    write_whole,
)
from emberwatch.cases.store import CaseStore, batches
from emberwatch.cases.views import read_view
from emberwatch.descriptors.default import DEFAULT_DESCRIPTOR
from emberwatch.descriptors.descriptor import Descriptor
from emberwatch.descriptors.extractor import Extractor, Matrix, Pixels
from emberwatch.descriptors.registry import get_extractor
from emberwatch.paths import user_home
from emberwatch.pictures.files import picture_files
from emberwatch.pictures.loading import load_frames, load_picture, read_file
from emberwatch.pictures.picture import VIEW_SIDE, UnreadablePicture, shrunk
from emberwatch.pictures.view import view_of
from emberwatch.verdicts import Verdict

PICTURE_SIDE = 640
# As the journal decodes a picture that it labels, so that one file is one case either way.
_DECODED_SIDE = 896

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class UserMatrices:
    """The cases at one moment. Row i of each matrix, by extractor name, is `cases[i]`."""

    cases: Sequence[UserCase]
    matrices: Mapping[str, Matrix]


class UserCases:
    """Safe to use from many threads and processes. Reading creates no file.

    `patience` is how many seconds to wait for a file that another process has locked.
    """

    def __init__(self, home: Path | None = None, patience: float = 30) -> None:
        self.path = (home or user_home()) / "cases.db"
        self.store = CaseStore(self.path, patience)

    def __len__(self) -> int:
        with self.store.reading() as connection:
            return int(connection.execute("SELECT count(*) FROM cases").fetchone()[0])

    def revision(self) -> int:
        """A number that changes whenever any process adds, relabels or removes a case."""
        return self.store.revision()

    def add(
        self, image: Image.Image, label: Verdict | str, *, origin: str, note: str = ""
    ) -> UserCase:
        """Keep an upright RGB image as a case. Adding the same image again relabels it."""
        return self._add(image, view_of(image), parse_label(label), origin, note)

    def add_file(self, path: Path | str, label: Verdict | str, *, note: str = "") -> UserCase:
        """Like `add`, for a still picture's file. Raises UnreadablePicture."""
        data = read_file(Path(path))
        frames = load_frames(data, VIEW_SIDE)
        if len(frames) > 1:
            raise UnreadablePicture("it has several frames: save the one that you mean as a still")
        image = load_picture(data, _DECODED_SIDE).image
        # Decoded as the detector decodes it, so that this very file is at distance 0.
        view = view_of(frames[0].image)
        return self._add(image, view, parse_label(label), _origin(path), note)

    def add_files(
        self, paths: Iterable[Path], label: Verdict | str, *, note: str = ""
    ) -> Iterator[tuple[Path, UserCase | UnreadablePicture]]:
        """Add files, and the pictures under folders. Yields each with its case, or why not."""
        label = parse_label(label)
        for file in [file for path in paths for file in _files_at(path)]:
            try:
                yield file, self.add_file(file, label, note=note)
            except UnreadablePicture as error:
                yield file, error

    def relabel(self, case_id: str, label: Verdict | str) -> UserCase:
        with self.store.reading() as connection:
            case = _require(connection, case_id)
        case = replace(case, label=parse_label(label), labelled=_time_after(case))
        with self.store.changing() as connection:
            relabel(connection, case)
        return case

    def list(self, label: Verdict | str | None = None) -> builtins.list[UserCase]:
        """Every case, or those with this label, in the order they were labelled."""
        wanted = None if label is None else parse_label(label)
        with self.store.reading() as connection:
            cases = [case for case in _cases(connection) if wanted in (None, case.label)]
        return sorted(cases, key=lambda case: case.labelled)

    def ids_of(self, names: Iterable[str]) -> builtins.list[str]:
        """For each name, the ids of the cases made from that file; failing that, the name."""
        by_origin = defaultdict(list)
        for case in self.list():
            by_origin[case.origin].append(case.id)
        return [each for name in names for each in by_origin[_origin(name)] or [name.lower()]]

    def get(self, case_id: str) -> UserCase | None:
        with self.store.reading() as connection:
            return find_case(connection, case_id)

    def jpeg(self, case_id: str) -> bytes:
        """The case's picture as it is kept, without metadata."""
        with self.store.reading() as connection:
            row = connection.execute(
                "SELECT jpeg FROM pictures WHERE id = ?", (case_id,)
            ).fetchone()
        if row is None:
            raise _unknown(case_id)
        return bytes(row[0])

    def image(self, case_id: str) -> Image.Image:
        return load_picture(self.jpeg(case_id)).image

    def remove(self, *case_ids: str) -> builtins.list[UserCase]:
        """Remove all of these and return them, or none if one is unknown."""
        with self.store.reading() as connection:
            cases = [_require(connection, case_id) for case_id in dict.fromkeys(case_ids)]
        if cases:
            with self.store.changing() as connection:
                connection.executemany("DELETE FROM cases WHERE id = ?", [(c.id,) for c in cases])
        return cases

    def matrices(self, extractor_names: Iterable[str]) -> UserMatrices:
        """Every case's vectors. Those missing or of another version are computed, and kept."""
        extractors = [get_extractor(name) for name in extractor_names]
        with self.store.reading() as connection:
            cases = _cases(connection)
            stored = {each: _current_vectors(connection, each) for each in extractors}
        for batch in batches([c.id for c in cases if any(c.id not in s for s in stored.values())]):
            self._compute(batch, stored)
        cases = [case for case in cases if all(case.id in each for each in stored.values())]
        return UserMatrices(cases, {e.name: _stacked(cases, stored[e]) for e in extractors})

    def _add(
        self, image: Image.Image, view: Pixels, label: Verdict, origin: str, note: str
    ) -> UserCase:
        jpeg = _kept_picture(image)
        readings = default_readings(view)
        with self.store.changing() as connection:
            if earlier := find_case(connection, id_of(jpeg)):
                note = note or earlier.note
            case = UserCase(id_of(jpeg), label, origin, note, _time_after(earlier))
            write_whole(connection, WholeCase(case, jpeg, readings))
        return case

    def _compute(self, case_ids: Sequence[str], stored: dict[Extractor, _Packed]) -> None:
        computed = {}
        for case_id, jpeg in self._pictures(case_ids):
            lacking = [each for each, vectors in stored.items() if case_id not in vectors]
            computed[case_id] = _readings(read_view(jpeg), lacking)
            for extractor, (_, vector) in zip(lacking, computed[case_id].values(), strict=True):
                stored[extractor][case_id] = (vector.dtype.str, vector.tobytes())
        # Keeping them only saves time later: a full disk must not stop a detector.
        with suppress(CaseError), self.store.writing() as connection:
            for case_id, readings in computed.items():
                write_readings(connection, case_id, readings)

    def _pictures(self, case_ids: Sequence[str]) -> builtins.list[tuple[str, bytes]]:
        query = f"SELECT id, jpeg FROM pictures WHERE id IN ({', '.join('?' * len(case_ids))})"
        with self.store.reading() as connection:
            pictures = connection.execute(query, case_ids).fetchall()
        # One lost correction is better than a detector that cannot start.
        return [(case_id, jpeg) for case_id, jpeg in pictures if is_intact(case_id, jpeg)]


# By case id, a vector's dtype and bytes.
_Packed = dict[str, tuple[str, bytes]]


def default_readings(view: Pixels) -> dict[str, Reading]:
    """Computed when a case arrives, so that a running agent has only to read them."""
    return _readings(view, Descriptor.parse(DEFAULT_DESCRIPTOR).extractors)


def is_intact(case_id: str, jpeg: bytes) -> bool:
    """Says so in the log if it is not."""
    if not (intact := id_of(jpeg) == case_id):
        log.warning("A damaged case is left out: run `emberwatch cases remove %s`", case_id)
    return intact


def _time_after(earlier: UserCase | None) -> datetime:
    """Now, unless this clock is behind: importing `earlier` again must not undo a correction."""
    now = datetime.now(UTC)
    return max(now, earlier.labelled + timedelta(microseconds=1)) if earlier else now


def _files_at(path: Path) -> list[Path]:
    files = picture_files(path) if path.is_dir() else [path]
    if not files:
        raise CaseError(f"there are no pictures in {path}")
    return files


def _origin(path: Path | str) -> str:
    return os.path.abspath(path)  # noqa: PTH100 (Path.absolute would keep "..")


def _cases(connection: sqlite3.Connection) -> list[UserCase]:
    rows = connection.execute(f"SELECT {COLUMNS} FROM cases ORDER BY id")
    return [UserCase.from_row(row) for row in rows]


def _require(connection: sqlite3.Connection, case_id: str) -> UserCase:
    case = find_case(connection, case_id)
    if case is None:
        raise _unknown(case_id)
    return case


def _unknown(case_id: str) -> CaseError:
    return CaseError(f"there is no case {case_id!r}: `emberwatch cases list` shows their ids")


def _kept_picture(image: Image.Image) -> bytes:
    """Colour is kept at full resolution, because a distant flame is a few coloured pixels."""
    small = shrunk(image, PICTURE_SIDE, Image.Resampling.LANCZOS)
    jpeg = BytesIO()
    small.save(jpeg, "JPEG", quality=92, subsampling=0)
    return jpeg.getvalue()


def _readings(view: Pixels, extractors: Iterable[Extractor]) -> dict[str, Reading]:
    return {each.name: Reading(each.version, each.of_view(view)) for each in extractors}


def _current_vectors(connection: sqlite3.Connection, extractor: Extractor) -> _Packed:
    query = "SELECT id, dtype, vector FROM vectors WHERE extractor = ? AND version = ?"
    rows = connection.execute(query, (extractor.name, extractor.version))
    return {case_id: (dtype, vector) for case_id, dtype, vector in rows}


def _stacked(cases: Sequence[UserCase], vectors: _Packed) -> Matrix:
    if not cases:
        return np.empty((0, 0))
    packed = b"".join([vectors[case.id][1] for case in cases])
    return np.frombuffer(packed, vectors[cases[0].id][0]).reshape(len(cases), -1)
