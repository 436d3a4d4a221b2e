"""The confusion plot of a leaf evaluation."""

import warnings
from pathlib import Path

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from emberwatch.leaves.svm import Array
from emberwatch.study.charts import OTHER, POSITIVE
from emberwatch.study.errors import StudyError
from emberwatch.study.leaf_evaluation import LeafEvaluation

_LONGEST_NAME = 32


def write_confusion_plot(evaluation: LeafEvaluation, path: Path | str) -> None:
    """In the format that the suffix names, such as .png, .svg or .pdf; PNG if it has none."""
    figure = _figure(evaluation)
    try:
        with warnings.catch_warnings():
            # The bundled font lacks some scripts; an SVG or the printed list still names them.
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure.savefig(path, format=Path(path).suffix[1:].lower() or "png", dpi=110)
    except (OSError, ValueError) as error:
        raise StudyError(f"cannot write the plot {path}: {error}") from error


def _figure(evaluation: LeafEvaluation) -> Figure:
    counts = evaluation.confusion()
    names = [_label(name) for name in evaluation.model.species]
    side = min(4.5 + 0.16 * len(names), 45)
    figure = Figure((side, side), layout="constrained")
    axes, ticks = figure.subplots(), np.arange(len(names))
    axes.imshow(_colours(counts), interpolation="nearest")
    for row, column in np.argwhere(counts):
        axes.text(column, row, str(counts[row, column]), ha="center", va="center", size=8)
    axes.set_xticks(ticks, names, rotation=90, size=8, parse_math=False)
    axes.set_yticks(ticks, names, size=8, parse_math=False)
    for draw_lines in (axes.hlines, axes.vlines):
        draw_lines(ticks[1:] - 0.5, -0.5, len(names) - 0.5, color="#e8e8e8", linewidth=0.5)
    title = f"{evaluation.within(1):,} of {len(evaluation.answers):,} pictures ranked first"
    axes.set(xlabel="Ranked first", ylabel="True species", title=title)
    return figure


def _colours(counts: Array) -> Array:
    """Blue where right and orange where wrong, deeper for a larger share of the species."""
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    depth = np.where(counts, 0.3 + 0.35 * shares, 0)[..., None]
    hues = np.where(np.eye(len(counts), dtype=bool)[..., None], to_rgb(OTHER), to_rgb(POSITIVE))
    return np.asarray(1 - depth * (1 - hues))


def _label(name: str) -> str:
    return "".join(c if c.isprintable() else "?" for c in name[:_LONGEST_NAME])
