"""A case base from a folder that has one subfolder for each label."""

import re
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from emberwatch.cases.labels import CaseError, parse_label
from emberwatch.cases.shipped import ShippedCases, StoredVectors, update_case_base, write_case_base
from emberwatch.cases.views import read_view
from emberwatch.descriptors.extractor import Vector
from emberwatch.descriptors.registry import get_extractor
from emberwatch.pictures.files import labelled_files
from emberwatch.pictures.picture import UnreadablePicture

# Called with the number of pictures done, and of all pictures.
Progress = Callable[[int, int], None]


def build_case_base(
    folder: Path,
    path: Path,
    extractors: Iterable[str],
    workers: int = 1,
    progress: Progress | None = None,
) -> None:
    """Write a new base at `path`, with a case for every picture in `folder`."""
    labels = _labels_by_name(folder)
    files = [folder / name for name in labels]
    write_case_base(
        path,
        names=list(labels),
        labels=list(labels.values()),
        sources=[source_of(file, otherwise=folder.resolve().name) for file in files],
        vectors=_extract(files, extractors, workers, progress),
    )


def refresh_vectors(
    folder: Path,
    path: Path,
    extractors: Iterable[str],
    workers: int = 1,
    progress: Progress | None = None,
) -> None:
    """Add or replace these extractors' vectors in the base at `path`, from its own pictures."""
    files = [folder / name for name in ShippedCases(path).names]
    if missing := [file for file in files if not file.is_file()]:
        raise CaseError(
            f"{path} was built from other pictures: {len(missing):,} of its {len(files):,} "
            f"are not in {folder}, such as {missing[0]}"
        )
    update_case_base(path, vectors=_extract(files, extractors, workers, progress))


def source_of(file: Path, otherwise: str) -> str:
    """The data set named by a file called `<source>-NNNN`."""
    match = re.fullmatch(r"(.+)-\d+", file.stem)
    return match[1] if match else otherwise


def _labels_by_name(folder: Path) -> dict[str, str]:
    subfolders = labelled_files(folder)
    if not subfolders:
        raise CaseError(f"{folder} has no pictures in subfolders named fire, smoke or clear")
    return {
        file.relative_to(folder).as_posix(): parse_label(subfolder)
        for subfolder, files in subfolders.items()
        for file in files
    }


def _extract(
    files: Sequence[Path], names: Iterable[str], workers: int, progress: Progress | None
) -> dict[str, StoredVectors]:
    extractors = [get_extractor(name) for name in names]

    def vectors_of(file: Path) -> list[Vector]:
        try:
            view = read_view(file)
        except UnreadablePicture as error:
            raise CaseError(f"{file} is unreadable: {error}") from error
        return [extractor.of_view(view) for extractor in extractors]

    rows = []
    with ThreadPoolExecutor(workers) as pool:
        for row in pool.map(vectors_of, files):
            rows.append(row)
            if progress:
                progress(len(rows), len(files))
    return {
        extractor.name: StoredVectors(extractor.version, np.stack(column))
        for extractor, column in zip(extractors, zip(*rows, strict=True), strict=True)
    }
