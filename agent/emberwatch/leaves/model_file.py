"""A model as one file: a zip of plain arrays (numpy's npz) and a JSON header, with no pickle."""

import zlib
from pathlib import Path
from typing import Annotated, Any
from zipfile import BadZipFile, ZipFile

import msgspec
import numpy as np
from numpy.lib.npyio import NpzFile

from emberwatch.errors import EmberwatchError
from emberwatch.leaves.methods import Method
from emberwatch.leaves.model import LeafModel
from emberwatch.leaves.places import Ranges
from emberwatch.leaves.reading import RECIPES
from emberwatch.leaves.space import Scale, Space
from emberwatch.leaves.svm import Array, Machine
from emberwatch.writing import replacing

FORMAT = 1
# Unpacked. A model of 500 species takes about 15 MB.
MAX_BYTES = 500_000_000


class LeafModelError(EmberwatchError):
    """A model's file is missing, damaged, of a later release, or cannot be written."""


class _Header(msgspec.Struct):
    method: Method
    recipe: int
    cuts_out: bool
    gamma: Annotated[float, msgspec.Meta(gt=0)]
    slope: Annotated[float, msgspec.Meta(gt=0)]
    credit: str


def save_model(model: LeafModel, path: Path | str) -> None:
    """Under exactly that name, whole or not at all."""
    try:
        with replacing(Path(path)) as file:
            np.savez_compressed(file, allow_pickle=False, **_arrays_of(model))
    except OSError as error:
        raise LeafModelError(f"cannot write the model {path}: {error.strerror}") from error


def load_model(path: Path | str) -> LeafModel:
    try:
        with Path(path).open("rb") as file, NpzFile(file, allow_pickle=False) as archive:
            if sum(member.file_size for member in ZipFile(file).infolist()) > MAX_BYTES:
                raise LeafModelError(f"{path} is over {MAX_BYTES // 10**6} MB, too large a model")
            _check_version(int(archive["format"]), FORMAT, path)
            header = msgspec.json.decode(archive["header"].item(), type=_Header)
            _check_version(header.recipe, RECIPES[header.method].version, path)
            return _model_of(header, dict(archive))
    except OSError as error:
        raise LeafModelError(f"cannot read the leaf model {path}: {error.strerror}") from error
    except (
        BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        ValueError,
        TypeError,
        RuntimeError,
    ) as error:
        raise LeafModelError(f"{path} is no leaf model, or it is damaged") from error


def _check_version(found: int, own: int, path: Path | str) -> None:
    if found > own:
        raise LeafModelError(f"{path} was made by a later Emberwatch: update this one")


def _arrays_of(model: LeafModel) -> dict[str, Any]:
    space, machine, version = model.space, model.machine, RECIPES[model.method].version
    header = _Header(
        model.method, version, model.cuts_out, machine.gamma, machine.slope, model.credit
    )
    return {
        "format": FORMAT,
        "header": msgspec.json.encode(header),
        "species": np.array(model.species),
        "scale": np.stack([space.scale.mean, space.scale.spread, space.scale.weights]),
        "centres": space.centres,
        "axes": space.axes,
        "support": machine.support,
        "counts": machine.counts,
        "coefficients": machine.coefficients,
        "intercepts": machine.intercepts,
        "sightings": model.ranges.sightings,
        "familiar": model.familiar,
    }


def _model_of(header: _Header, arrays: dict[str, Array]) -> LeafModel:
    _check_shapes(arrays, sum(RECIPES[header.method].lengths))
    parts = {name: arrays[name] for name in ("support", "counts", "coefficients", "intercepts")}
    return LeafModel(
        header.method,
        tuple(map(str, arrays["species"])),
        header.cuts_out,
        Space(Scale(*arrays["scale"]), arrays["centres"], arrays["axes"]),
        Machine(header.gamma, slope=header.slope, **parts),
        Ranges(arrays["sightings"]),
        arrays["familiar"],
        header.credit,
    )


def _check_shapes(arrays: dict[str, Array], numbers: int) -> None:
    """So that a file which loads can also rank."""
    species, vectors = len(arrays["species"]), int(arrays["counts"].sum())
    axes = arrays["axes"].size // numbers
    expected = {
        "scale": (3, numbers),
        "centres": (species, numbers),
        "axes": (numbers, axes),
        "support": (vectors, axes or numbers),
        "counts": (species,),
        "coefficients": (species - 1, vectors),
        "intercepts": (species * (species - 1) // 2,),
        "sightings": (len(arrays["sightings"]), 3),
        "familiar": (2,),
    }
    for name, shape in expected.items():
        if arrays[name].shape != shape or not np.isfinite(arrays[name]).all():
            raise ValueError(f"its {name} do not fit")
