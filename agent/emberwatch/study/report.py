"""An evaluation as one HTML file that needs nothing else, and holds none of the pictures."""

from collections import Counter
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from statistics import mean

import numpy as np
from jinja2 import Environment, StrictUndefined, Template
from sklearn.metrics import roc_curve

from emberwatch import __version__
from emberwatch.cases.views import read_view
from emberwatch.descriptors.default import DEFAULT_DESCRIPTOR
from emberwatch.descriptors.descriptor import Descriptor
from emberwatch.descriptors.registry import get_distance, get_extractor
from emberwatch.study import charts
from emberwatch.study.crossvalidation import RECALL_LEVELS, Result
from emberwatch.study.errors import StudyError
from emberwatch.study.evaluation import Evaluation
from emberwatch.study.metrics import Tally
from emberwatch.study.progress import Progress, silent
from emberwatch.study.rivals import RIVALS, rival_f_measures
from emberwatch.study.timing import VECTOR_LENGTH, comparison_ns, extraction_ms
from emberwatch.writing import replacing

_VIEWS_TIMED = 8


def write_report(evaluation: Evaluation, path: Path | str, progress: Progress = silent) -> None:
    page = render_report(evaluation, progress)
    try:
        with replacing(Path(path)) as file:
            file.write(page.encode("utf-8", "backslashreplace"))
    except OSError as error:
        raise StudyError(f"cannot write the report {path}: {error.strerror}") from error


def render_report(evaluation: Evaluation, progress: Progress = silent) -> str:
    """This also runs the rival classifiers and the timings, which only the report shows."""
    data = evaluation.data
    grid = _grid(evaluation.results)
    best = {name: max(row.values(), key=lambda r: r.f_measure) for name, row in grid.items()}
    sums = [result for result in evaluation.results if len(result.descriptor.terms) > 1]
    featured = sorted([*best.values(), *sums], key=lambda result: -result.f_measure)
    rivals = rival_f_measures(evaluation, progress)
    progress("Timing and drawing", 0, 1)
    page = _template().render(
        _facts(evaluation) | _curves(featured, evaluation) | _costs(grid, featured, evaluation),
        grid=grid,
        best=best,
        rival_names=list(RIVALS),
        rivals=rivals,
        pca={n: charts.principal_components(m, data.positive) for n, m in data.matrices.items()},
    )
    progress("Timing and drawing", 1, 1)
    return page


def _template() -> Template:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters |= {"figure": "{:.3f}".format, "thousands": "{:,}".format}
    return environment.from_string(files(__package__).joinpath("report.html").read_text("utf-8"))


def _grid(results: Sequence[Result]) -> dict[str, dict[str, Result]]:
    """The results of single pairs, by extractor and then by distance."""
    grid: dict[str, dict[str, Result]] = {}
    for result in results:
        if len(result.descriptor.terms) == 1:
            [(_, extractor, distance)] = result.descriptor.terms
            grid.setdefault(extractor.name, {})[distance.name] = result
    return grid


def _facts(evaluation: Evaluation) -> dict[str, object]:
    data, protocol = evaluation.data, evaluation.protocol
    default = Descriptor.parse(DEFAULT_DESCRIPTOR)
    fold_size = len(data.files) // protocol.folds
    return {
        "version": __version__,
        "data": data,
        "folder": data.folder.resolve().name,
        "protocol": protocol,
        "positive": " or ".join(sorted(protocol.positive_labels)),
        "label_counts": sorted(Counter(data.labels).items()),
        "scene_sizes": np.bincount(data.scenes).tolist(),
        "k": protocol.neighbours(len(data.files) - fold_size),
        "k_of_one_fold": protocol.neighbours(fold_size),
        "ranking": evaluation.ranking,
        "default": next((r for r in evaluation.results if r.descriptor == default), None),
        "always_positive": Tally.of(data.positive, np.ones_like(data.positive)).f_measure,
        "colours": {"positive": charts.POSITIVE, "other": charts.OTHER},
    }


def _curves(results: Sequence[Result], evaluation: Evaluation) -> dict[str, object]:
    truth = evaluation.data.positive
    retrieval = {str(result.descriptor): (RECALL_LEVELS, result.precisions) for result in results}
    roc = {f"{r.descriptor}, AUC {r.auc:.3f}": roc_curve(truth, r.votes)[:2] for r in results}
    return {
        "retrieval": charts.curves(retrieval, (truth.mean(),) * 2, "Recall", "Precision"),
        "roc": charts.curves(roc, (0, 1), "False alarm rate", "Recall"),
    }


def _costs(
    grid: Mapping[str, Mapping[str, Result]], ranked: Sequence[Result], evaluation: Evaluation
) -> dict[str, object]:
    """Time against F-measure: an extractor's best, and a distance's mean over the extractors."""
    views = [read_view(file) for file in evaluation.data.files[:_VIEWS_TIMED]]
    ms = {name: extraction_ms(get_extractor(name), views) for name in evaluation.data.matrices}
    extractors = {
        " + ".join(names): (sum(ms[name] for name in names), result.f_measure)
        for result in reversed(ranked)
        for names in [[extractor.name for extractor in result.descriptor.extractors]]
    }
    # A distance's mean is comparable only over extractors that were tried with all of them.
    names = list(dict.fromkeys(name for row in grid.values() for name in row))
    rows = [row for row in grid.values() if len(row) == len(names)] or list(grid.values())
    distances = {
        name: (
            comparison_ns(get_distance(name)),
            mean(r[name].f_measure for r in rows if name in r),
        )
        for name in names
    }
    per_pair = f"Nanoseconds per pair of {VECTOR_LENGTH} values"
    return {
        "distance_names": names,
        "extractor_costs": dict(reversed(extractors.items())),
        "distance_costs": distances,
        "extractor_chart": charts.cost_and_merit(
            extractors, "Milliseconds per picture", "Best F-measure"
        ),
        "distance_chart": distances
        and charts.cost_and_merit(distances, per_pair, "Mean F-measure"),
    }
