"""A labelled folder as vectors, in two classes, dealt into folds by scene."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold

from emberwatch.descriptors.extractor import Extractor, Matrix
from emberwatch.pictures.files import labelled_files
from emberwatch.study.errors import StudyError
from emberwatch.study.features import SKETCH, Reading, read_features, stacked
from emberwatch.study.progress import Progress
from emberwatch.study.protocol import Protocol
from emberwatch.study.scenes import group_scenes, listed_scenes

# Every picture is compared with every other.
MOST_PICTURES = 50_000


@dataclass(frozen=True)
class Dataset:
    """Rows are in a seeded random order, so that ties in distance favour no label."""

    folder: Path
    files: Sequence[Path]
    labels: Sequence[str]
    positive: NDArray[np.bool]
    scenes: NDArray[np.intp]
    folds: NDArray[np.intp]
    matrices: Mapping[str, Matrix]
    # The cause, for each file left out.
    unreadable: Mapping[Path, str]


def load_dataset(
    folder: Path, extractors: Sequence[Extractor], protocol: Protocol, progress: Progress
) -> Dataset:
    labels = {f: name.casefold() for name, files in labelled_files(folder).items() for f in files}
    _check_labels(folder, Counter(labels.values()), protocol)
    listed = {}
    if protocol.scenes:
        listed = dict(zip(labels, listed_scenes(protocol.scenes, list(labels)), strict=True))
    readings = read_features(list(labels), extractors, progress)
    unreadable = {reading.file: reading.error for reading in readings if reading.error}
    shuffled = np.random.default_rng(protocol.seed).permutation(len(readings))
    readings = [readings[row] for row in shuffled if not readings[row].error]
    files = [reading.file for reading in readings]
    _check_labels(folder, Counter(map(labels.__getitem__, files)), protocol, len(unreadable))
    positive = np.array([labels[file] in protocol.positive_labels for file in files])
    scenes = _scenes(folder, readings, positive, listed, protocol.folds)
    return Dataset(
        folder,
        files,
        [labels[file] for file in files],
        positive,
        scenes,
        _deal(positive, scenes, protocol),
        {extractor.name: stacked(readings, extractor.name) for extractor in extractors},
        unreadable,
    )


def _check_labels(
    folder: Path, counts: Counter[str], protocol: Protocol, unreadable: int = 0
) -> None:
    found = ", ".join(f"{count:,} {label!r}" for label, count in sorted(counts.items()))
    has = f"{folder} has {found or 'no pictures in subfolders'}"
    has += f" (and {unreadable:,} unreadable)" if unreadable else ""
    positives = sum(counts[label] for label in protocol.positive_labels)
    if len(counts) < 2:
        raise StudyError(f"at least two labels are needed, each a subfolder of pictures: {has}")
    if missing := sorted(protocol.positive_labels - set(counts)):
        raise StudyError(
            f"no label is {missing[0]!r}; name the one to detect with --positive: {has}"
        )
    if min(positives, counts.total() - positives) < protocol.folds:
        raise StudyError(
            f"too few pictures: {protocol.folds} folds need at least {protocol.folds} positive "
            f"pictures and {protocol.folds} others (or use fewer --folds), and {has}"
        )
    if counts.total() > MOST_PICTURES:
        raise StudyError(f"too many pictures: the limit is {MOST_PICTURES:,}, and {has}")


def _scenes(
    folder: Path,
    readings: Sequence[Reading],
    positive: NDArray[np.bool],
    listed: Mapping[Path, str | None],
    folds: int,
) -> NDArray[np.intp]:
    """A label's subfolders are scenes too, unless they are too few to be anything but shelves."""
    parents = [reading.file.parent for reading in readings]
    subfolders = [None if parent.parent == folder else parent for parent in parents]
    for side in (positive, ~positive):
        rows = np.flatnonzero(side)
        if len({subfolders[row] or row for row in rows}) < folds:
            for row in rows:
                subfolders[row] = None
    digests, named = [r.digest for r in readings], [listed.get(r.file) for r in readings]
    return group_scenes(stacked(readings, SKETCH), digests, named, subfolders)


def _deal(
    positive: NDArray[np.bool], scenes: NDArray[np.intp], protocol: Protocol
) -> NDArray[np.intp]:
    """Each picture's fold: whole scenes, with the classes spread as evenly as they allow."""
    positives, others = (len(np.unique(scenes[side])) for side in (positive, ~positive))
    if min(positives, others) < protocol.folds:
        raise StudyError(
            f"too few different scenes: copies and look-alikes stay in one fold, which leaves "
            f"{positives:,} positive and {others:,} other scenes for {protocol.folds} folds; "
            "add other pictures, or use fewer --folds"
        )
    folds = np.empty(len(scenes), np.intp)
    # Scene numbers follow the shuffled rows, so the deal is seeded already.
    splits = StratifiedGroupKFold(protocol.folds).split(scenes, positive, scenes)
    for fold, (_, held_out) in enumerate(splits):
        folds[held_out] = fold
    return folds
