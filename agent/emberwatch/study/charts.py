"""Charts as SVG pictures that a page can carry within itself."""

import base64
import io
from collections.abc import Mapping
from itertools import cycle
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, NullFormatter
from numpy.typing import ArrayLike, NDArray

from emberwatch.descriptors.extractor import Matrix

# Okabe and Ito's colours, which colour-blind readers can tell apart.
POSITIVE, OTHER = "#d55e00", "#0072b2"
_COLOURS = (POSITIVE, OTHER, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_DASHES = ("-", "--", "-.")


def curves(
    lines: Mapping[str, tuple[ArrayLike, ArrayLike]],
    chance: tuple[float, float],
    across: str,
    up: str,
) -> str:
    """Named curves in the unit square, over the straight line that guessing would give."""
    axes = new_chart(across, up, (5.4, 4.2))
    for (name, (x, y)), colour, dash in zip(lines.items(), cycle(_COLOURS), cycle(_DASHES)):
        axes.plot(x, y, dash, color=colour, label=name)
    axes.plot((0, 1), chance, ":", color="grey", label="guessing")
    axes.set(xlim=(0, 1), ylim=(0, 1.02))
    axes.legend(loc="best", fontsize="small")
    return as_data_uri(axes)


def cost_and_merit(points: Mapping[str, tuple[float, float]], across: str, up: str) -> str:
    axes = new_chart(across, up, (4.8, 3.6))
    for name, point in points.items():
        axes.plot(*point, "o", color=OTHER)
        axes.annotate(name, point, xytext=(5, 4), textcoords="offset points")
    axes.set_xscale("log", subs=[])
    axes.margins(0.15)
    low, high = axes.get_xlim()
    ticks = np.outer(10.0 ** np.arange(-4, 8), [1, 2, 5] if high < 300 * low else [1]).ravel()
    axes.set_xticks(ticks[(low <= ticks) & (ticks <= high)])
    axes.xaxis.set(major_formatter=FormatStrFormatter("%g"), minor_formatter=NullFormatter())
    return as_data_uri(axes)


def principal_components(vectors: Matrix, positive: NDArray[np.bool]) -> str:
    """Each picture on the two axes along which the vectors vary most."""
    centred = vectors - vectors.mean(axis=0, dtype=np.float64)
    variances, directions = np.linalg.eigh(centred.T @ centred)
    points, shares = centred @ directions[:, ::-1][:, :2], variances[::-1] / (variances.sum() or 1)
    if points.shape[1] == 1:
        points = np.column_stack([points, np.random.default_rng(0).random(len(points))])
        up = "One value only: spread at random"
    else:
        up = f"Second, {abs(shares[1]):.0%}"
    axes = new_chart(f"First component, {shares[0]:.0%} of the variance", up, (3.6, 3.2))
    size = float(np.clip(10_000 / len(points), 3, 25))
    colours = np.where(positive, POSITIVE, OTHER).tolist()
    axes.scatter(
        points[:, 0], points[:, 1], s=size, c=colours, alpha=0.55, linewidths=0, rasterized=True
    )
    axes.set(xticks=[], yticks=[])
    return as_data_uri(axes)


def new_chart(across: str, up: str, inches: tuple[float, float]) -> Axes:
    axes = Figure(inches, layout="constrained").subplots()
    axes.set(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e8e8e8")
    return axes


def as_data_uri(axes: Axes) -> str:
    """The chart's whole figure, for the `src` of an image."""
    svg, figure = io.BytesIO(), axes.get_figure(root=True)
    assert figure is not None
    unsigned: dict[str, Any] = {"Date": None, "Creator": None}
    with matplotlib.rc_context({"svg.hashsalt": "emberwatch"}):
        figure.savefig(svg, format="svg", dpi=160, metadata=unsigned)
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
