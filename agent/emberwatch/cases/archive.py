"""A team's cases in one file, to carry to another computer.

The file is a ZIP: `cases.json`, a JPEG for each case, and the vectors that were known, which
spare the receiver the work. ZIP's checksums cover every byte that we use.
"""

import json
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import msgspec
import numpy as np
from PIL import Image

from emberwatch.cases.labels import CaseError
from emberwatch.cases.records import (
    Reading,
    UserCase,
    WholeCase,
    find_case,
    id_of,
    read_whole,
    relabel,
    write_whole,
)
from emberwatch.cases.store import batches
from emberwatch.cases.user import UserCases, default_readings, is_intact
from emberwatch.cases.views import read_view
from emberwatch.pictures.picture import UnreadablePicture
from emberwatch.pictures.view import view_of
from emberwatch.verdicts import Verdict
from emberwatch.writing import replacing

FORMAT = 1
_KIND = "emberwatch cases"
_INDEX = "cases.json"
_INDEX_BYTES = 200_000_000
_PICTURE_BYTES = 5_000_000


@dataclass(frozen=True)
class Imported:
    """How many of a file's cases were new, changed a label, were known, or were outdated."""

    added: int = 0
    relabelled: int = 0
    unchanged: int = 0
    outdated: int = 0


class _Header(msgspec.Struct):
    kind: str
    format: int


class _Entry(msgspec.Struct):
    id: str
    label: Literal["fire", "smoke", "clear"]
    path: str
    note: str
    labelled: Annotated[datetime, msgspec.Meta(tz=True)]
    # By extractor name: its version, and the vector's bytes in base 64.
    vectors: dict[str, tuple[str, bytes]] = {}

    @property
    def case(self) -> UserCase:
        labelled = self.labelled.astimezone(UTC)
        return UserCase(self.id, Verdict(self.label), self.path, self.note, labelled)


def export_cases(cases: UserCases, path: Path) -> int:
    """Write every case to `path` and return how many. Nothing is overwritten that would be lost."""
    if not len(cases):
        raise CaseError("you have no cases to export: add some with `emberwatch cases add`")
    replaced = _earlier_export(path)
    try:
        with replacing(path) as file, ZipFile(file, "w") as archive:
            entries = dict(_write_case(archive, whole) for whole in _whole_cases(cases))
            _check_nothing_lost(path, replaced, entries)
            index = {"kind": _KIND, "format": FORMAT, "cases": list(entries.values())}
            # Only the standard encoder can spell a file name that is not valid Unicode.
            archive.writestr(_INDEX, json.dumps(index, indent=1), ZIP_DEFLATED)
    except OSError as error:
        raise CaseError(f"cannot write {path}: {error.strerror}") from error
    return len(entries)


def import_cases(cases: UserCases, path: Path) -> Imported:
    """Merge an export into `cases`. Where both have a picture, the later label stands.

    The whole file is checked first, so a damaged one changes nothing.
    """
    outcomes: Counter[str] = Counter()
    with _opened(path) as archive:
        entries = _entries(archive)
        known = {case.id for case in cases.list()}
        samples = _samples()
        readings = {}
        for entry in entries:
            jpeg = _picture(archive, entry)
            readings[entry.id] = {} if entry.id in known else _readings(entry, jpeg, samples)
        for batch in batches(entries):
            wholes = [WholeCase(e.case, _picture(archive, e), readings[e.id]) for e in batch]
            outcomes.update(_merge(cases, wholes))
    return Imported(**outcomes)


def _earlier_export(path: Path) -> list[UserCase]:
    """The cases in the file that an export would replace."""
    if path.is_dir():
        raise CaseError(f"{path} is a folder: name a file, such as {path / 'cases.zip'}")
    if not (path.exists() and path.stat().st_size):
        return []
    try:
        with _opened(path) as archive:
            return [entry.case for entry in _entries(archive)]
    except CaseError:
        raise CaseError(f"{path} exists and is no export of cases: choose another name") from None


def _check_nothing_lost(path: Path, earlier: list[UserCase], written: Iterable[UserCase]) -> None:
    """The file may be the only copy of a teammate's work, or of a case since damaged here."""
    own = {case.id: case for case in written}
    outcomes = Counter(_outcome(own.get(case.id), case) for case in earlier)
    for outcome, noun in (("added", "case"), ("relabelled", "later label")):
        if lost := outcomes[outcome]:
            raise CaseError(
                f"{path} holds {lost:,} {noun}{'s' * (lost > 1)} that you do not have: "
                "import it first, or choose another name"
            )


def _whole_cases(cases: UserCases) -> Iterator[WholeCase]:
    for batch in batches(cases.list()):
        with cases.store.reading() as connection:
            wholes = [read_whole(connection, case.id) for case in batch]
        yield from (whole for whole in wholes if whole and is_intact(whole.case.id, whole.jpeg))


def _write_case(archive: ZipFile, whole: WholeCase) -> tuple[UserCase, dict[str, object]]:
    archive.writestr(f"pictures/{whole.case.id}.jpg", whole.jpeg)
    vectors = {name: (version, v.tobytes()) for name, (version, v) in whole.readings.items()}
    return whole.case, whole.case.as_json() | {"vectors": msgspec.to_builtins(vectors)}


@contextmanager
def _opened(path: Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(path) as archive:
            yield archive
    except OSError as error:
        raise CaseError(f"cannot read {path}: {error.strerror or error}") from error
    # RuntimeError is a password or an unknown compression.
    except (
        BadZipFile,
        EOFError,
        KeyError,
        RuntimeError,
        UnreadablePicture,
        ValueError,
        msgspec.ValidationError,
        zlib.error,
    ) as error:
        raise CaseError(f"{path} is damaged, or is no export of cases ({error})") from error


def _entries(archive: ZipFile) -> list[_Entry]:
    index = json.loads(_member(archive, _INDEX, _INDEX_BYTES))
    header = msgspec.convert(index, _Header)
    if header.kind != _KIND:
        raise ValueError(f"it holds {header.kind!r}")
    if header.format > FORMAT:
        raise CaseError(f"{archive.filename} needs a newer Emberwatch")
    return msgspec.convert(index["cases"], list[_Entry])


def _member(archive: ZipFile, name: str, at_most: int) -> bytes:
    with archive.open(name) as member:
        content = member.read(at_most + 1)
    if len(content) > at_most:
        raise ValueError(f"{name} is larger than {at_most // 1_000_000} MB")
    return content


def _picture(archive: ZipFile, entry: _Entry) -> bytes:
    jpeg = _member(archive, f"pictures/{entry.id}.jpg", _PICTURE_BYTES)
    if id_of(jpeg) != entry.id:
        raise ValueError(f"the picture of case {entry.id} was changed")
    return jpeg


def _samples() -> dict[str, Reading]:
    """What the detector's extractors give today: their versions, lengths and types."""
    return default_readings(view_of(Image.new("RGB", (1, 1))))


def _readings(entry: _Entry, jpeg: bytes, samples: dict[str, Reading]) -> dict[str, Reading]:
    """Those that came with the case if they all still hold, else new ones."""
    # Decoded in any case: a picture that cannot be would fail at the next change of extractor.
    view = read_view(jpeg)
    carried = {
        name: reading
        for name, sample in samples.items()
        if (reading := _like(sample, *entry.vectors.get(name, ("", b""))))
    }
    return carried if len(carried) == len(samples) else default_readings(view)


def _like(sample: Reading, version: str, packed: bytes) -> Reading | None:
    if version != sample.version or len(packed) != sample.vector.nbytes:
        return None
    vector = np.frombuffer(packed, sample.vector.dtype)
    return Reading(version, vector) if np.isfinite(vector).all() else None


def _merge(cases: UserCases, arrivals: Sequence[WholeCase]) -> list[str]:
    """Store the arrivals, and name the field of `Imported` that each counts under."""
    outcomes = []
    with cases.store.changing() as connection:
        for arrival in arrivals:
            own = find_case(connection, arrival.case.id)
            if own is None:
                write_whole(connection, arrival)
            elif arrival.case.labelled > own.labelled:
                relabel(connection, arrival.case)
            outcomes.append(_outcome(own, arrival.case))
    return outcomes


def _outcome(own: UserCase | None, arrival: UserCase) -> str:
    if own is None:
        return "added"
    if own.label is arrival.label:
        return "unchanged"
    return "relabelled" if arrival.labelled > own.labelled else "outdated"
