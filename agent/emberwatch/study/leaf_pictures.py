"""A folder of leaf photos, one subfolder for each species, read into numbers."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeAlias

from PIL import ImageOps

from emberwatch.leaves.methods import Method
from emberwatch.leaves.reading import RECIPES, Reading, read_leaf
from emberwatch.pictures.files import labelled_files
from emberwatch.pictures.loading import load_picture
from emberwatch.pictures.picture import UnreadablePicture
from emberwatch.study.errors import StudyError
from emberwatch.study.progress import Progress
from emberwatch.study.threads import on_all_cores
from emberwatch.verdicts import Place

FilesBySpecies: TypeAlias = Mapping[str, list[Path]]


@dataclass(frozen=True)
class Specimen:
    path: Path
    species: str
    reading: Reading
    place: Place | None
    # Of the mirror image: the paper's features, unlike the best's, change with the light's side.
    mirrored: Reading | None = None


@dataclass(frozen=True)
class Collection:
    specimens: list[Specimen]
    # The cause for each file that was left out.
    unreadable: dict[Path, str]


def species_files(folder: Path | str) -> FilesBySpecies:
    """Folders whose names differ only in case, accents' encoding or spacing are one species."""
    spellings: dict[str, str] = {}
    files: dict[str, list[Path]] = {}
    for name, paths in labelled_files(folder).items():
        spelling = spellings.setdefault(species_key(name), unicodedata.normalize("NFC", name))
        files.setdefault(spelling, []).extend(paths)
    if not files:
        raise StudyError(f"{folder} has no subfolder of pictures: make one for each species")
    return files


def species_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().replace("_", " ").split())


def read_collection(
    files: FilesBySpecies, method: Method, cut_out: bool, progress: Progress
) -> Collection:
    jobs = [(species, path) for species, paths in files.items() for path in paths]
    read = partial(_specimen, method=method, cut_out=cut_out)
    outcomes = on_all_cores(read, jobs, "Reading leaves", progress)
    return Collection(
        [each for each in outcomes if isinstance(each, Specimen)],
        {path: e for (_, path), e in zip(jobs, outcomes, strict=True) if isinstance(e, str)},
    )


def _specimen(job: tuple[str, Path], method: Method, cut_out: bool) -> Specimen | str:
    species, path = job
    try:
        picture = load_picture(path, RECIPES[method].at_least)
    except UnreadablePicture as error:
        return str(error)
    images = [picture.image] + ([ImageOps.mirror(picture.image)] if method is Method.PAPER else [])
    reading, *mirrored = (read_leaf(image, method, cut_out) for image in images)
    return Specimen(path, species, reading, picture.place, *mirrored)
