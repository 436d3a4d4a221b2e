"""The evaluation of FFireDt (Bedo et al., 2015), on anyone's pictures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from emberwatch.descriptors.default import DEFAULT_DESCRIPTOR
from emberwatch.descriptors.descriptor import Descriptor
from emberwatch.descriptors.registry import PAPER_DISTANCES, PAPER_EXTRACTORS
from emberwatch.study.crossvalidation import Result, cross_validate
from emberwatch.study.dataset import Dataset, load_dataset
from emberwatch.study.progress import Progress, silent
from emberwatch.study.protocol import Protocol
from emberwatch.study.threads import on_all_cores

PAPER_DESCRIPTORS = tuple(f"{e}/{d}" for e in PAPER_EXTRACTORS for d in PAPER_DISTANCES)


@dataclass(frozen=True)
class Evaluation:
    """`results` has one entry for each descriptor, in the order asked for."""

    data: Dataset
    protocol: Protocol
    results: Sequence[Result]

    @property
    def ranking(self) -> list[Result]:
        return sorted(self.results, key=lambda result: (-result.f_measure, -result.auc))


def evaluate(
    folder: Path | str,
    descriptors: Iterable[str] | str = (),
    protocol: Protocol | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Cross-validates `descriptors`, by default the paper's 36 and Emberwatch's own.

    `folder` has one subfolder of pictures for each label.
    """
    texts = [descriptors] if isinstance(descriptors, str) else list(descriptors)
    parsed = map(Descriptor.parse, texts or [*PAPER_DESCRIPTORS, DEFAULT_DESCRIPTOR])
    chosen = list(dict.fromkeys(parsed))
    extractors = list(dict.fromkeys(e for descriptor in chosen for e in descriptor.extractors))
    rules = protocol or Protocol()
    data = load_dataset(Path(folder), extractors, rules, progress)
    results = on_all_cores(
        lambda d: cross_validate(d, data, rules), chosen, "Cross-validating", progress
    )
    return Evaluation(data, rules, results)
