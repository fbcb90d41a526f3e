"""report.html: one file, which needs no network."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from fewface.augment.generation import thumbnail
from fewface.faces.face_table import read_crops
from fewface.files import atomic
from fewface.recognize.enrolment import Shards
from fewface.report.figures import curves
from fewface.tables import read_column, read_rows

# With these limits the page stays under 10 MB however many people there are.
PICTURE_BYTES = 6_000_000
MOST_PICTURED, MOST_VARIANTS, MOST_LISTED = 400, 32, 500
PORTRAIT_SIDE = 96


def render(path: Path, template: str, **context: Any) -> None:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("fewface.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    pages.filters["percent"] = lambda value: "–" if value is None else f"{value:.1f}%"
    with atomic(path) as partial:
        partial.write_text(pages.get_template(template).render(context), "utf-8")


def photo_rows(enrolled: Shards) -> list[dict[str, Any]]:
    """What became of each photo."""
    names, photos, ranks = (read_column(enrolled.faces, c) for c in ("name", "photo", "rank"))
    skipped = read_column(enrolled.choices, "skipped")
    rows = [
        {
            "name": name,
            "photo": photo,
            "status": "skipped" if reason else "enrolled",
            "reason": reason,
        }
        for name, photo, rank, reason in zip(names, photos, ranks, skipped, strict=True)
        if rank == 0
    ]
    return sorted(rows, key=lambda row: (row["name"], row["photo"]))


def write_report(path: Path, metrics: dict[str, Any], enrolled: Shards) -> None:
    photos = enrolled.photos
    first_rows = dict(zip(photos.names, photos.rows[photos.ordinals() == 0].tolist(), strict=True))
    pictured = photos.names[:MOST_PICTURED]
    wanted = {*pictured, *(name for pair in metrics["confusable"] for name in pair["names"])}
    ordered = sorted(wanted, key=first_rows.__getitem__)
    crops = read_crops(enrolled.faces, np.array([first_rows[name] for name in ordered]))
    portraits = {n: thumbnail(c.pixels, PORTRAIT_SIDE) for n, c in zip(ordered, crops, strict=True)}

    keys = read_column(enrolled.embeddings, "key")
    variants = _kept_pictures(enrolled, {keys[first_rows[name]]: name for name in pictured})
    sizes = np.cumsum(
        [len(portraits[n]) + sum(len(v["picture"]) + 200 for v in variants[n]) for n in pictured]
    )
    shown = int(np.searchsorted(sizes, PICTURE_BYTES))
    render(
        path,
        "report.html",
        **{"test": None, "shots": [], "lfw_pairs": None} | metrics,
        skipped=[row for row in photo_rows(enrolled) if row["reason"]][:MOST_LISTED],
        most_listed=MOST_LISTED,
        portraits=portraits,
        cards=[(name, variants[name]) for name in pictured[:shown]],
        unpictured=photos.names[shown:],
        plots=_plots(metrics),
    )


def _kept_pictures(enrolled: Shards, names: dict[str, str]) -> dict[str, list[dict[str, Any]]]:
    keys, kept = read_column(enrolled.variants, "key"), read_column(enrolled.verified, "kept")
    rows = np.array([row for row in np.nonzero(kept)[0] if keys[row] in names], int)
    apart = iter(read_column(enrolled.verified, "distance")[rows])
    columns = ("key", "edit", "strength", "picture")
    found: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for block in read_rows(enrolled.variants, columns, rows):
        for key, edit, strength, picture in zip(*block, strict=True):
            label = edit.replace("_", " ").lower() + ("" if strength == 1 else f" ×{strength:g}")
            entry = {"label": label, "distance": next(apart), "picture": picture}
            if picture and len(found[names[key]]) < MOST_VARIANTS:
                found[names[key]].append(entry)
    return found


def _plots(metrics: dict[str, Any]) -> list[tuple[str, str]]:
    plots, test, systems = [], metrics.get("test"), ("fewface", "baseline")
    axes = "strangers given a name (%)", "named rightly (%)"
    if test and test["fewface"]["dir"]:
        plot = curves({system: test[system]["dir"] for system in systems}, *axes)
        plots.append((plot, "The trade-off on the test photos, over all thresholds."))
    elif metrics["expected"]["named"] is not None:
        expected = {each["false_accepts"]: each["named"] for each in metrics["expected_trade_off"]}
        caption = "The expected trade-off, over settings of false_accept_rate."
        plots.append((curves({"fewface": expected}, *axes), caption))
    if test and test["probes"]:
        plot = curves({system: test[system]["cmc"] for system in systems}, "rank", "probes (%)")
        plots.append((plot, "How often the right person is among the first few candidates."))
    return plots
