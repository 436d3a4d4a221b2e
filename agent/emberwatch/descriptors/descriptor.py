"""A descriptor: one extractor with one distance, or a weighted sum of such pairs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol, Self

import numpy as np

from emberwatch.descriptors.distances import Distance, Distances, Rows
from emberwatch.descriptors.extractor import DescriptorError, Extractor, Matrix, Pixels, Vector
from emberwatch.descriptors.registry import NAME, get_distance, get_extractor
from emberwatch.descriptors.typical import typical_distance

_HEAVIEST = 10**9
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE]-?\d+)?"
_TERM = re.compile(rf"\s*(?:({_NUMBER})\s*\*\s*)?({NAME})\s*/\s*({NAME})\s*")


class Term(NamedTuple):
    """`weight` is as written; `Descriptor.factors` has what the distance is multiplied by."""

    weight: float
    extractor: Extractor
    distance: Distance

    def __str__(self) -> str:
        weight = np.format_float_positional(self.weight, trim="-")
        return f"{weight}*{self.extractor.name}/{self.distance.name}".removeprefix("1*")


class CombinedMeasure(Protocol):
    """The distances from a picture's vectors to every prepared row, or to those in `rows`."""

    def __call__(self, vectors: Mapping[str, Vector], rows: Rows = None) -> Distances: ...


@dataclass(frozen=True)
class Descriptor:
    """Vectors and matrices are passed in mappings, by extractor name."""

    terms: tuple[Term, ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        """Reads `CS/JF` or `0.7*CS/JF + 0.3*SC/CB`. A term of weight 0 is left out."""
        terms = tuple(term for term in map(_parse_term, text.split("+")) if term.weight)
        if not terms:
            raise DescriptorError(f"the descriptor {text!r} needs a weight above 0")
        return cls(terms)

    def __str__(self) -> str:
        return " + ".join(map(str, self.terms))

    @property
    def extractors(self) -> tuple[Extractor, ...]:
        return tuple(dict.fromkeys(term.extractor for term in self.terms))

    @cached_property
    def factors(self) -> tuple[float, ...]:
        """What each term's distance is multiplied by.

        Raw distances differ a thousandfold, so in a sum each is counted in units of its typical
        size, and the weights are the terms' shares. A lone term is the plain formula.
        """
        if len(self.terms) == 1:
            return (self.terms[0].weight,)
        return tuple(weight / typical_distance(e, distance) for weight, e, distance in self.terms)

    def vectors(self, view: Pixels) -> dict[str, Vector]:
        return {extractor.name: extractor.of_view(view) for extractor in self.extractors}

    def between(
        self, vectors: Mapping[str, Vector], matrices: Mapping[str, Matrix], rows: Rows = None
    ) -> Distances:
        """The formulas in float64; a matrix may be a single vector."""
        parts = [d.between(vectors[e.name], matrices[e.name], rows) for _, e, d in self.terms]
        return self.weighted_sum(parts)

    def prepare(self, matrices: Mapping[str, Matrix]) -> CombinedMeasure:
        """For many queries of the same matrices: see `Distance.prepare`."""
        measures = [(e.name, distance.prepare(matrices[e.name])) for _, e, distance in self.terms]
        return lambda vectors, rows=None: self.weighted_sum(
            [measure(vectors[name], rows) for name, measure in measures]
        )

    def weighted_sum(self, parts: list[Distances]) -> Distances:
        """The descriptor's distances, from those of each of its terms."""
        first, *others = (factor * part for factor, part in zip(self.factors, parts, strict=True))
        return sum(others, first)


def _parse_term(text: str) -> Term:
    match = _TERM.fullmatch(text)
    if match is None:
        raise DescriptorError(
            f"cannot read {text.strip()!r} as part of a descriptor: "
            "write EXTRACTOR/DISTANCE, like CS/JF, or a sum like 0.7*CS/JF + 0.3*SC/CB"
        )
    weight = float(match[1] or 1)
    if weight > _HEAVIEST:
        raise DescriptorError(f"the weight {match[1]} is too large: the limit is {_HEAVIEST:,}")
    return Term(weight, get_extractor(match[2]), get_distance(match[3]))
