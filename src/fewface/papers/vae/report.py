"""The VAE paper's tables and figures."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from fewface.augment.attributes import Attributes, Editor
from fewface.augment.classical import CLASSICAL
from fewface.augment.vae import load_vae
from fewface.faces.align import Crop
from fewface.faces.face_table import read_crops
from fewface.files import read_json
from fewface.papers.tables import Picture, Row, Table, measured, publish
from fewface.recognize.enrolment import Shards
from fewface.records import load_record
from fewface.report.figures import as_png, sheet
from fewface.tables import read_column

PAPER_PASS_RATES = {"whole": 10.0, "classical": 98.3}
PAPER_ABLATION = {"none": 88.52, "vae": 92.99, "classical": 93.67, "both": 96.47}
PAPER_SWEEP = {  # by threshold and classical edits, for top 1 to 5
    (1.1, False): (89.60, 90.36, 90.69, 90.36, 90.27),
    (1.1, True): (95.70, 95.52, 95.67, 96.30, 95.36),
    (1.2, False): (90.66, 90.99, 90.83, 90.40, 90.87),
    (1.2, True): (95.83, 95.30, 90.73, 95.49, 95.43),
}
TRANSITIONS = ("Smiling", "Eyeglasses", "Goatee", "Heavy_Makeup", "Attractive")
CORRELATED = (
    *("Arched_Eyebrows", "Attractive", "Bald", "Blond_Hair", "Chubby", "Eyeglasses", "Goatee"),
    *("Heavy_Makeup", "Male", "Mustache", "Smiling", "Wearing_Earrings", "Wearing_Lipstick"),
    *("Wearing_Necklace", "Young"),
)
FACES_SHOWN = 8


def write_paper_report(
    page: Path,
    *,
    enrolled: Shards,
    arms: Sequence[tuple[Row, Path]],
    vaes: tuple[Path, Path],
    attributes: Path,
    note: str,
) -> None:
    """`arms` are each row's description and its accuracies. `vaes` are perceptual, then pixel."""
    rows: dict[str, list[Row]] = {"ablation": [], "sweep": []}
    for description, result in arms:
        row = {key: value for key, value in description.items() if key != "table"}
        rows[description["table"]].append(
            row | measured(read_json(result), _published(description))
        )
    by_kind, by_edit = _pass_rates(enrolled)
    tables = [
        Table(
            "ablation.csv", "The paper's Table 3: rank-1 accuracy on the probes.", rows["ablation"]
        ),
        Table(
            "sweep.csv", "Its Table 4: the threshold, and how many decodes are kept.", rows["sweep"]
        ),
        Table("verification.csv", "Its Table 2: the variants that pass the check.", by_kind),
        Table("verification_by_attribute.csv", "The same for each attribute and edit.", by_edit),
    ]
    crops = list(read_crops(enrolled.faces, np.sort(enrolled.photos.rows)[:200]))
    perceptual, pixel = (Editor(load_vae(path, "cpu")) for path in vaes)
    pictures = _pictures(crops, perceptual, pixel, load_record(attributes, Attributes))
    people = f"{len(enrolled.photos.names)} people enrolled on lfw-open."
    publish(
        page,
        "Few-shot learning with a VAE: the paper and ours",
        f"{people} {note}",
        tables,
        pictures,
    )


def _published(row: Row) -> float | None:
    if row["table"] == "ablation":
        return PAPER_ABLATION.get(row["arm"])
    return dict(enumerate(PAPER_SWEEP.get((row["threshold"], row["classical"]), ()), 1)).get(
        row["top_k"]
    )


def _pass_rates(enrolled: Shards) -> tuple[list[Row], list[Row]]:
    kinds, edits, keys = (read_column(enrolled.variants, c) for c in ("kind", "edit", "key"))
    passed, faces = (
        read_column(enrolled.verified, "passed"),
        np.unique(keys, return_inverse=True)[1],
    )

    def rate(own: Any, paper: float | None) -> Row:
        made, good = np.bincount(faces[own]), np.bincount(faces[own], passed[own])
        rates = 100 * good[made > 0] / made[made > 0]
        return {"made": int(made.sum())} | measured(rates, paper, over="faces")

    of_kind = {kind: kinds == kind for kind in dict.fromkeys(kinds)}
    by_kind = [
        {"kind": kind} | rate(own, PAPER_PASS_RATES.get(kind)) for kind, own in of_kind.items()
    ]
    by_edit = [
        {"kind": kind, "edit": edit} | rate(own & (edits == edit), None)
        for kind, own in of_kind.items()
        for edit in sorted(set(edits[own]))
    ]
    return by_kind, by_edit


def _pictures(
    crops: list[Crop], perceptual: Editor, pixel: Editor, attributes: Attributes
) -> list[Picture]:
    shown = crops[:: max(1, len(crops) // FACES_SHOWN)][:FACES_SHOWN]
    photos, random = np.stack([crop.pixels for crop in shown]), np.random.default_rng(0)
    editors = {"perceptual loss": perceptual, "pixel loss": pixel}
    rebuilt = {label: editor.whole(editor.encode(photos)) for label, editor in editors.items()}
    edited = {
        name: [edit(crop, random).pixels for crop in shown] for name, edit in CLASSICAL.items()
    }

    transitions, chosen = {}, attributes.only(TRANSITIONS)
    latents = perceptual.encode(np.stack([crop.pixels for crop in crops]))
    for index, (name, direction) in enumerate(zip(chosen.names, chosen.directions, strict=True)):
        lacking = [face for face, z in enumerate(latents) if not chosen.present(z)[index]] or [0]
        face = lacking[7 * index % len(lacking)]
        moved = latents[face] + np.linspace(0, 1, 6)[:, None] * direction
        transitions[f"{name}, whole"] = perceptual.whole(moved)
        transitions[f"{name}, residual"] = perceptual.residual(
            crops[face].pixels, latents[face], moved
        )
    return [
        Picture(
            "reconstructions.png",
            "Reconstructions (its Figure 7).",
            sheet({"photo": list(photos)} | rebuilt),
        ),
        Picture(
            "classical.png", "Classical edits (Figure 8).", sheet({"photo": list(photos)} | edited)
        ),
        Picture(
            "transitions.png", "Attributes at strengths 0 to 1 (Figure 9).", sheet(transitions)
        ),
        Picture(
            "correlations.png",
            "Pearson correlations of attribute vectors (Figure 10).",
            _heat_map(attributes.only(CORRELATED)),
        ),
    ]


def _heat_map(attributes: Attributes) -> bytes:
    figure = Figure((6.5, 5.5), layout="constrained")
    axes = figure.subplots()
    figure.colorbar(axes.imshow(np.corrcoef(attributes.directions), cmap="RdBu_r", vmin=-1, vmax=1))
    places, labels = range(len(attributes.names)), [n.replace("_", " ") for n in attributes.names]
    axes.set_xticks(places, labels, rotation=60, ha="right", fontsize=8)
    axes.set_yticks(places, labels, fontsize=8)
    return as_png(figure)
