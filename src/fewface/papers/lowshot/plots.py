"""The low-shot paper's plots."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from fewface.papers.lowshot.methods import CLASS_SETS
from fewface.papers.tables import Row
from fewface.report.figures import as_png, new_panels

PAPER: dict[str, Any] = {"marker": "*", "linestyle": "", "markersize": 10}
MARKERS: dict[str, dict[str, Any]] = {
    "training photo": {"marker": "o", "s": 45, "edgecolors": "black"},
    "test photo": {"marker": "o", "s": 14},
    "hallucinated": {"marker": "x", "s": 18, "linewidths": 0.9},
}
CURVE_POINTS = 60


def ablation_plot(rows: Sequence[Row]) -> bytes:
    names = list(dict.fromkeys(row["method"] for row in rows))
    figure, panels = new_panels(CLASS_SETS, "test accuracy (%)", "", (11, 1 + 0.22 * len(names)))
    for axes, classes in zip(panels, CLASS_SETS, strict=True):
        own = [row for row in rows if row["classes"] == classes]
        colours = ["#15803d" if row["best"] else "#7fb0e0" for row in own]
        axes.barh(names, _column(own, "percent"), xerr=_reach(own), color=colours, ecolor="#444444")
        axes.plot(_column(own, "paper"), names, label="the paper", color="#c2410c", **PAPER)
        axes.set(xlim=(0, 102), ylim=(len(names) - 0.4, -0.6))
        axes.tick_params(labelsize=8)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper left", frameon=False)
    return as_png(figure)


def sweep_plot(rows: Sequence[Row]) -> bytes:
    figure, (axes,) = new_panels(
        [""], "examples of each novel person", "novel accuracy (%)", (6.5, 3.6)
    )
    for place, (clusters, group) in enumerate(groupby(rows, itemgetter("clusters"))):
        own, colour = list(group), f"C{place}"
        counts = _column(own, "examples")
        beside = counts + 0.3 * place  # or the intervals would hide each other
        label = f"{clusters} clusters"
        axes.errorbar(beside, _column(own, "percent"), _reach(own), marker="o", label=label)
        if not np.isnan(paper := _column(own, "paper")).all():
            axes.plot(beside, paper, label=f"the paper, {label}", color=colour, **PAPER)
    axes.plot(counts, _column(own, "copies"), "--", color="#555555", label="plain copies")
    axes.set_xticks(counts)
    return _with_legend(figure, axes)


def larger_set_plot(rows: Sequence[Row]) -> bytes:
    """A panel for each extractor, and a line for each classifier that all of them have."""
    lines: dict[str, dict[str, list[Row]]] = {}
    for row in (row for row in rows if row["classes"] == "novel"):
        network, classifier = row["method"].split(": ")
        lines.setdefault(network.replace(" with ", "\nwith "), {}).setdefault(
            classifier, []
        ).append(row)
    figure, panels = new_panels(list(lines), "shots", "novel accuracy (%)", (11, 3.4), False)
    for axes, own in zip(panels, lines.values(), strict=True):
        for classifier, line in own.items():
            if all(classifier in other for other in lines.values()):
                shots, means = _column(line, "shots"), _column(line, "percent")
                axes.errorbar(shots, means, _reach(line), marker="o", ms=4, label=classifier)
        axes.set_xticks(shots)
        axes.set_ylim(bottom=0)
    return _with_legend(figure, panels[0], "outside lower center", 4)


def loss_plot(networks: Mapping[str, Sequence[float]], generator: Sequence[Any]) -> bytes:
    error, classification = np.transpose(generator)
    curves = {
        "the networks": networks,
        "the generator": {"squared error, weighted": error, "classification": classification},
    }
    figure, panels = new_panels(list(curves), "share of the training", "loss", (11, 3.6), False)
    for axes, named in zip(panels, curves.values(), strict=True):
        for name, losses in named.items():
            parts = np.array_split(np.asarray(losses), min(CURVE_POINTS, len(losses)))
            axes.plot(np.linspace(0, 1, len(parts)), list(map(np.mean, parts)), label=name)
        axes.set_yscale("log")
        axes.legend(frameon=False, fontsize=8)
    return as_png(figure)


def feature_plot(points: Mapping[str, Mapping[str, Sequence[Any]]]) -> bytes:
    """For each extractor and kind of point: rows of x, y and person."""
    size = (1.8 + 4.6 * len(points), 4.2)
    figure, panels = new_panels(list(points), "first component", "second component", size, False)
    for axes, groups in zip(panels, points.values(), strict=True):
        for kind, rows in groups.items():
            x, y, people = np.reshape(rows, (-1, 3)).T
            axes.scatter(x, y, c=[f"C{int(person)}" for person in people], **MARKERS[kind])
    key = [
        Line2D([], [], c="grey", ls="", marker=style["marker"], ms=style["s"] ** 0.5, label=kind)
        for kind, style in MARKERS.items()
    ]
    figure.legend(handles=key, loc="outside right upper", frameon=False)
    return as_png(figure)


def _column(rows: Sequence[Row], name: str) -> Any:
    return np.array([row[name] for row in rows], float)  # None becomes NaN, which is not drawn


def _reach(rows: Sequence[Row]) -> Any:
    return [abs(_column(rows, end) - _column(rows, "percent")) for end in ("low", "high")]


def _with_legend(
    figure: Figure, axes: Axes, place: Any = "outside right upper", columns: int = 1
) -> bytes:
    key = axes.get_legend_handles_labels()
    figure.legend(*key, loc=place, ncols=columns, frameon=False, fontsize=8)
    return as_png(figure)
