"""Faces found where there are some, and where there are none."""

import csv
from pathlib import Path

import numpy as np

from benchmarks.bench import Bench, print_table
from fewface import Recognizer
from fewface.arrays import Floats

OVERLAP = 0.3  # AFW's boxes are squarer than a detector's


def detection(bench: Bench) -> None:
    folder, recognizer = bench.data / "hard", Recognizer.load(bench.lfw_open().model)
    snapshots, animals = (
        sorted(map(str, (folder / n).glob("*.jpg"))) for n in ("groups", "animals")
    )
    with (folder / "groups" / "boxes.csv").open() as file:
        labelled = [(name, np.array(box, float)) for name, *box in list(csv.reader(file))[1:]]

    def ours(files: list[str]) -> list[Floats]:
        results = recognizer.identify_many(files)
        return [np.array([m.box for m in each.matches]).reshape(-1, 4) for each in results]

    def insightface(files: list[str]) -> list[Floats]:
        boxes = bench.peer(files)["boxes"]
        return [boxes[boxes[:, 0] == place, 1:] for place in range(len(files))]

    rows = []
    for system, find in (("fewface", ours), ("InsightFace", insightface)):
        boxes = dict(zip((Path(file).name for file in snapshots), find(snapshots), strict=True))
        found = sum(_overlaps(box, boxes[name]) for name, box in labelled)
        fooled = sum(len(each) > 0 for each in find(animals))
        rows.append(
            {
                "": system,
                f"of {len(labelled)} faces": found,
                f"of {len(animals)} animal photos": fooled,
            }
        )
    print_table("Found", rows)


def _overlaps(box: Floats, others: Floats) -> bool:
    shared = np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2])
    both = shared.clip(0).prod(1)
    either = (box[2:] - box[:2]).prod() + (others[:, 2:] - others[:, :2]).prod(1) - both
    return bool((both > OVERLAP * either).any())
