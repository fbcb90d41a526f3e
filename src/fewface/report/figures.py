"""Plots, as data URIs for the pages."""

import base64
import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, NullFormatter

from fewface.arrays import Pixels

STYLES: dict[str, dict[str, Any]] = {
    "fewface": {"color": "#0b6bcb", "marker": "o"},
    "baseline": {"color": "#777777", "marker": "s", "linestyle": "--"},
}


def new_panels(
    titles: Sequence[str],
    x_label: str,
    y_label: str,
    size: tuple[float, float],
    share_y: bool = True,
) -> tuple[Figure, list[Axes]]:
    figure = Figure(size, layout="constrained")
    (panels,) = figure.subplots(1, len(titles), sharey=share_y, squeeze=False)
    panels[0].set_ylabel(y_label)
    for axes, title in zip(panels, titles, strict=True):
        axes.set_title(title, fontsize=10)
        axes.set(xlabel=x_label, axisbelow=True)
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, list(panels)


def as_png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=150, bbox_inches="tight")
    return buffer.getvalue()


def data_uri(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()


def curves(points: dict[str, dict[Any, float]], x_label: str, y_label: str) -> str:
    """A line for each system, over a logarithmic x."""
    figure, (axes,) = new_panels([""], x_label, y_label, (4.8, 3.3))
    for system, curve in points.items():
        xs = [float(x) for x in curve]
        axes.plot(xs, list(curve.values()), label=system, markersize=4, **STYLES[system])
    axes.set(xscale="log", xticks=xs)
    axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.legend(frameon=False)
    return data_uri(as_png(figure))


def sheet(rows: Mapping[str, Sequence[Pixels]]) -> bytes:
    """Labelled rows of pictures of one size."""
    grid = np.vstack([np.hstack(row) for row in rows.values()])
    side = len(grid) / len(rows)
    figure = Figure((2.1 + 0.7 * grid.shape[1] / side, 0.7 * len(rows) + 0.1), layout="constrained")
    axes = figure.subplots()
    axes.imshow(grid)
    axes.set_yticks((np.arange(len(rows)) + 0.5) * side, list(rows), fontsize=8)
    axes.set_xticks([])
    return as_png(figure)
