"""Training a leaf model from a folder with one subfolder for each species."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import product
from math import inf
from pathlib import Path

import numpy as np

from emberwatch.leaves.methods import Method
from emberwatch.leaves.model import LeafModel
from emberwatch.leaves.places import Ranges
from emberwatch.leaves.reading import RECIPES
from emberwatch.study import leaf_fitting as fitting
from emberwatch.study.errors import StudyError
from emberwatch.study.leaf_pictures import (
    Collection,
    FilesBySpecies,
    Specimen,
    read_collection,
    species_files,
)
from emberwatch.study.progress import Progress, silent

# The SVM has a machine for each pair of species.
MAX_SPECIES = 500
# Multiples of the cost and of gamma that a search tries; of equals, the earlier wins.
_GRID = tuple(product((1, 8, 1 / 8), (1, 1 / 4, 4, 1 / 16)))
# Sky or bark passes for a plain ground in about a third of the photos taken on a tree.
_MOSTLY_FOUND = 0.65
# The share of known leaves that each measure of strangeness lets pass.
_FAMILIAR_SHARE = 0.97


@dataclass(frozen=True)
class Options:
    """`cost` is the SVM's C. None is the method's default; `search` tries values around them."""

    method: Method = Method.BEST
    cost: float | None = None
    gamma: float | None = None
    search: bool = False

    def __post_init__(self) -> None:
        if not all(value is None or 0 < value < inf for value in (self.cost, self.gamma)):
            raise StudyError("the cost and gamma must be numbers above 0")

    def candidates(self) -> list[tuple[float, float]]:
        recipe = RECIPES[self.method]
        cost, gamma = self.cost or recipe.cost, self.gamma or recipe.gamma
        return [(cost * a, gamma * b) for a, b in (_GRID if self.search else _GRID[:1])]


@dataclass(frozen=True)
class Training:
    model: LeafModel
    collection: Collection
    # The cross-validation, within the training pictures, of the settings that were chosen.
    trial: fitting.Trial

    @property
    def not_found(self) -> list[Path]:
        """Pictures that were learnt whole, because no leaf was found in them as in the others."""
        specimens = self.collection.specimens if self.model.cuts_out else []
        return [specimen.path for specimen in specimens if specimen.reading.box is None]

    def as_json(self) -> dict[str, object]:
        specimens = self.collection.specimens
        return {
            "method": self.model.method.value,
            "species": len(self.model.species),
            "pictures": len(specimens),
            "unreadable": len(self.collection.unreadable),
            "cuts_out": self.model.cuts_out,
            "with_place": sum(specimen.place is not None for specimen in specimens),
            "cost": self.trial.cost,
            "gamma": self.trial.gamma,
            "cross_validated_top1": round(float(self.trial.correct.mean()), 4),
        }


def train(
    folder: Path | str, options: Options | None = None, progress: Progress = silent
) -> Training:
    return train_on(species_files(folder), options or Options(), progress)


def train_on(files: FilesBySpecies, options: Options, progress: Progress = silent) -> Training:
    _check_enough({species: len(paths) for species, paths in files.items()})
    method = Method(options.method)
    collection = read_collection(files, method, True, progress)
    found = sum(specimen.reading.box is not None for specimen in collection.specimens)
    cuts_out = found > _MOSTLY_FOUND * len(collection.specimens)
    if found and not cuts_out:
        # Photos taken on the tree: cutting out only some would set those apart from their kind.
        collection = read_collection(files, method, False, progress)
    counts = Counter(specimen.species for specimen in collection.specimens)
    _check_enough({species: counts[species] for species in files})
    return fit(collection, replace(options, method=method), cuts_out, progress)


def fit(collection: Collection, options: Options, cuts_out: bool, progress: Progress) -> Training:
    specimens, method = collection.specimens, options.method
    species = tuple(dict.fromkeys(specimen.species for specimen in specimens))
    examples = _examples(specimens, species, method)
    trial = _best_trial(examples, options, progress)
    space = fitting.fit_space(examples.vectors, examples.labels, method)
    points = space.points(examples.vectors)
    machine = fitting.fit_machine(points, examples.labels, trial.cost, trial.gamma)
    places = [specimen.place if method is Method.BEST else None for specimen in specimens]
    model = LeafModel(
        method,
        species,
        cuts_out,
        space,
        replace(machine, slope=fitting.fit_slope(trial.margins)),
        Ranges.of(examples.labels[: len(places)], places),
        np.quantile(trial.strangeness, _FAMILIAR_SHARE, axis=0),
    )
    return Training(model, collection, trial)


def _examples(
    specimens: list[Specimen], species: tuple[str, ...], method: Method
) -> fitting.Examples:
    readings = [s.reading for s in specimens] + [s.mirrored for s in specimens if s.mirrored]
    labels = np.resize([species.index(specimen.species) for specimen in specimens], len(readings))
    vectors = np.stack([reading.vector for reading in readings])
    return fitting.Examples(method, vectors, labels, len(specimens))


def _best_trial(examples: fitting.Examples, options: Options, progress: Progress) -> fitting.Trial:
    candidates, trials = options.candidates(), []
    progress("Cross-validating", 0, len(candidates))
    folds = fitting.deal_folds(examples)
    for cost, gamma in candidates:
        trials.append(fitting.try_settings(folds, examples, cost, gamma))
        progress("Cross-validating", len(trials), len(candidates))
    return max(trials, key=lambda trial: int(trial.correct.sum()))


def _check_enough(counts: dict[str, int]) -> None:
    if not 2 <= len(counts) <= MAX_SPECIES:
        raise StudyError(
            f"a model needs 2 to {MAX_SPECIES} species, one subfolder each; found {len(counts)}"
        )
    if empty := [species for species, count in counts.items() if not count]:
        raise StudyError(f"no picture of {empty[0]!r} could be read: mend or remove its folder")
    if max(counts.values()) < 2:
        raise StudyError("one picture a species is too few: add more, about ten of each")
