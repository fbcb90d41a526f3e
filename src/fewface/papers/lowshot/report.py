"""The low-shot paper's page."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fewface.arrays import Pixels
from fewface.faces.face_table import main_rows, read_crops
from fewface.papers.lowshot import methods, plots
from fewface.papers.lowshot.end_to_end import jittered
from fewface.papers.lowshot.results import Results
from fewface.papers.tables import Picture, Table, publish
from fewface.report.figures import sheet

PHOTOS_SHOWN, COPIES_SHOWN = 10, 3


def write_lowshot_report(
    page: Path,
    results: Results,
    *,
    losses: Sequence[Sequence[float]],
    base: Sequence[Path],
    novel: Sequence[Path],
) -> None:
    """`losses` are of the SGM extractor and ResNet-50, and all but `results` of the first split."""
    ablation, sweep, larger = results.ablation(), results.sweep(), results.larger_set()
    tables = [
        Table(
            "ablation.csv",
            "The paper's Tables 1, 2, 3 and 5, and what it left undone. Percent is the test "
            "accuracy, among the people who are competing.",
            ablation,
        ),
        Table(
            "gains.csv",
            "Points gained in each split. Rows with shots are by person, in the larger set.",
            results.gains(),
        ),
        Table(
            "sweep.csv",
            "Its Table 4: accuracy on the novel people. Copies is the same with plain copies.",
            sweep,
        ),
        Table("larger_set.csv", "The larger set. These intervals are over people.", larger),
        Table("validation.csv", "How the best arm was chosen.", results.validation()),
    ]
    shown = {
        network: outcome["illustration"]
        for network, _, outcome in results.outcomes
        if outcome.get("illustration")
    }
    curves: dict[str, Sequence[float]] = {}
    for network, arm, outcome in results.outcomes:
        if (arm.purpose, arm.trained_on) == ("split", "both"):
            curves.setdefault(network, outcome["losses"])
    curves |= dict(zip((methods.SGM, methods.RESNET_50), losses, strict=True))
    pictures = [
        Picture(
            "ablation.png",
            "Every arm. The best on validation is green.",
            plots.ablation_plot(ablation),
        ),
        Picture("sweep.png", "Clusters and examples (Table 4).", plots.sweep_plot(sweep)),
        Picture(
            "larger_set.png",
            "The larger set. Each panel has its own scale.",
            plots.larger_set_plot(larger),
        ),
        Picture(
            "losses.png",
            "Training losses in the first split (Figure 6).",
            plots.loss_plot(curves, shown[methods.RESNET_10]["losses"]),
        ),
        Picture("jitter.png", "Jittered novel photos (Figures 7 and 8).", _jitter_sheet(novel)),
        Picture(
            "analogies.png",
            "The closest mined analogies (Figure 5), read as A is to B as C is to D. Each photo is "
            "the one nearest to a cluster's centre.",
            _analogy_sheet(base, shown),
        ),
        Picture(
            "features.png",
            "Hallucinated features beside real ones, in the plane where the real ones vary most. "
            "Each colour is a novel person.",
            plots.feature_plot({name: each["points"] for name, each in shown.items()}),
        ),
    ]
    settings, shapes = results.settings, results.settings.shapes
    note = (
        f"{settings.splits} splits, each of {shapes.base_people} base people with "
        f"{shapes.base_photos} training photos and {shapes.novel_people} novel people with "
        f"{shapes.novel_photos}. Everyone has {shapes.test_photos} test photos. Intervals are 95%, "
        f"over splits. The best arm without pretrained weights, by validation, is {results.best}."
    )
    publish(page, "Low-shot learning by hallucination: the paper and ours", note, tables, pictures)


def _jitter_sheet(novel: Sequence[Path]) -> bytes:
    rows = main_rows(novel)
    rows = rows[:: max(1, len(rows) // PHOTOS_SHOWN)][:PHOTOS_SHOWN]
    photos = np.stack([crop.pixels for crop in read_crops(novel, rows)])
    copies = {f"copy {seed + 1}": list(jittered(photos, seed)) for seed in range(COPIES_SHOWN)}
    return sheet({"photo": list(photos)} | copies)


def _analogy_sheet(base: Sequence[Path], shown: dict[str, Any]) -> bytes:
    def photo(row: int) -> Pixels:
        return next(read_crops(base, np.array([row]))).pixels

    return sheet(
        {
            f"{network}\n{place}: cosine {cosine:.2f}": [photo(row) for row in rows]
            for network, each in shown.items()
            for place, (cosine, rows) in enumerate(each["analogies"], 1)
        }
    )
