"""How well a leaf model ranks pictures that it was not trained on."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from emberwatch.leaves.model import LeafModel
from emberwatch.leaves.svm import Array
from emberwatch.study.errors import StudyError
from emberwatch.study.leaf_pictures import (
    FilesBySpecies,
    Specimen,
    read_collection,
    species_files,
    species_key,
)
from emberwatch.study.leaf_training import Options, train_on
from emberwatch.study.progress import Progress, silent

TRAIN_PERCENT = 70


@dataclass(frozen=True)
class Answer:
    """`species` is spelt as in the model. `rank` is from 1, or None if the model lacks it."""

    path: Path
    species: str
    guess: str
    rank: int | None
    unsure: bool


@dataclass(frozen=True)
class LeafEvaluation:
    model: LeafModel
    # For the species that the model knows, and for the others.
    answers: list[Answer]
    strangers: list[Answer]
    unreadable: dict[Path, str]

    def within(self, top: int) -> int:
        return sum(answer.rank is not None and answer.rank <= top for answer in self.answers)

    @property
    def mean_reciprocal_rank(self) -> float:
        return sum(1 / answer.rank for answer in self.answers if answer.rank) / len(self.answers)

    def confusion(self) -> Array:
        """Counts by true species (rows) and first-ranked species, in the model's order."""
        numbers = {name: number for number, name in enumerate(self.model.species)}
        counts = np.zeros((len(numbers), len(numbers)), int)
        for answer in self.answers:
            counts[numbers[answer.species], numbers[answer.guess]] += 1
        return counts

    def as_json(self) -> dict[str, object]:
        pictures = len(self.answers)
        return {
            "method": self.model.method.value,
            "species": len(self.model.species),
            "pictures": pictures,
            "top1": round(self.within(1) / pictures, 4),
            "top5": round(self.within(5) / pictures, 4),
            "mrr": round(self.mean_reciprocal_rank, 4),
            "top1_count": self.within(1),
            "top5_count": self.within(5),
            "unsure": sum(answer.unsure for answer in self.answers),
            "wrong_and_sure": sum(a.rank != 1 and not a.unsure for a in self.answers),
            "other_species": len(self.strangers),
            "other_species_unsure": sum(answer.unsure for answer in self.strangers),
            "unreadable": len(self.unreadable),
        }


def evaluate_method(
    folder: Path | str,
    options: Options | None = None,
    train_percent: int = TRAIN_PERCENT,
    progress: Progress = silent,
) -> LeafEvaluation:
    """Train on the first pictures of each species, in name order, and test on the rest."""
    first, rest = split(species_files(folder), train_percent)
    training = train_on(first, options or Options(), progress)
    tested = _tested(training.model, rest, progress)
    tested.unreadable.update(training.collection.unreadable)
    return tested


def evaluate_model(
    folder: Path | str, model: LeafModel, progress: Progress = silent
) -> LeafEvaluation:
    """Test on every picture, none of which should have been in the model's training."""
    return _tested(model, species_files(folder), progress)


def split(files: FilesBySpecies, percent: int) -> tuple[FilesBySpecies, FilesBySpecies]:
    """The first part is rounded down, but never empty."""
    cuts = {name: max(1, len(paths) * percent // 100) for name, paths in files.items()}
    return (
        {name: paths[: cuts[name]] for name, paths in files.items()},
        {name: paths[cuts[name] :] for name, paths in files.items()},
    )


def _tested(model: LeafModel, files: FilesBySpecies, progress: Progress) -> LeafEvaluation:
    def testing(_: str, done: int, total: int) -> None:
        progress("Testing", done, total)

    collection = read_collection(files, model.method, model.cuts_out, testing)
    spellings = {species_key(name): name for name in model.species}
    answers = [
        _answer(model, specimen, spellings.get(species_key(specimen.species), specimen.species))
        for specimen in collection.specimens
    ]
    known = [answer for answer in answers if answer.rank]
    if not known:
        raise StudyError("there is no readable picture to test of a species that the model knows")
    return LeafEvaluation(model, known, [a for a in answers if not a.rank], collection.unreadable)


def _answer(model: LeafModel, specimen: Specimen, species: str) -> Answer:
    found = model.rank(specimen.reading, specimen.place)
    names = [candidate.species for candidate in found.ranking]
    rank = names.index(species) + 1 if species in names else None
    return Answer(specimen.path, species, names[0], rank, found.unsure)
