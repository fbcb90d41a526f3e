"""The choose stage: which face of each photo in a person's folder is that person."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from fewface.arrays import Floats, Ints, Mask
from fewface.backbones.embedder import distances
from fewface.backbones.weights import Pinned
from fewface.tables import read_column, write_table

SAME_PERSON = 1.1  # FaceNet's own limit
AMBIGUOUS = "it shows {} faces and none dominates: crop it, or add a photo of this person alone"
NO_MATCH = "none of its {} faces matches this person's other photos"
STRANGE = "it looks unlike this person's other photos"


def choose_faces(faces: Path, embeddings: Path, backbones: Sequence[Pinned], output: Path) -> None:
    """Write a row for each row of `faces`. A photo's first row says why it was skipped, if so."""
    names, ranks, contenders, skipped = (
        read_column([faces], column) for column in ("name", "rank", "contender", "problem")
    )
    vectors = read_column([embeddings], "vector")
    chosen, doubts = np.zeros(len(names), bool), np.full(len(names), "", object)
    photos = [
        rows for rows in np.split(np.arange(len(names)), np.nonzero(ranks == 0)[0]) if len(rows)
    ]
    usable = sorted((rows for rows in photos if not skipped[rows[0]]), key=lambda r: names[r[0]])
    for _, group in groupby(usable, lambda rows: names[rows[0]]):
        own = list(group)
        for rows, (row, remark) in zip(
            own, _choose(own, vectors, contenders, backbones), strict=True
        ):
            if row is None:
                skipped[rows[0]] = remark
            else:
                chosen[row] = True
            if remark == STRANGE:
                doubts[rows[0]] = remark
    keys = read_column([faces], "key")
    write_table(output, [{"key": keys, "chosen": chosen, "skipped": skipped, "doubt": doubts}])


def chosen_rows(choices: Sequence[Path]) -> Ints:
    return np.nonzero(read_column(choices, "chosen"))[0]


def _choose(
    photos: list[Ints], vectors: Floats, contenders: Mask, backbones: Sequence[Pinned]
) -> Iterator[tuple[int | None, str]]:
    """For each photo of one person: the row to enrol or None, and any remark."""
    alone = [rows[0] for rows in photos if len(rows) == 1]
    anchors = np.array(alone or [rows[0] for rows in photos if contenders[rows].sum() == 1], int)
    for rows in photos:
        others = anchors[anchors != rows[0]][:100]
        if not len(others):
            yield (rows[0], "") if rows[0] in anchors else (None, AMBIGUOUS.format(len(rows)))
            continue
        apart = distances(vectors[rows, None], vectors[others], backbones).min(1)
        if apart.min() < SAME_PERSON:
            yield rows[apart.argmin()], ""
        elif rows[0] not in anchors:
            yield None, NO_MATCH.format(len(rows))
        else:  # Others that agree outvote it. One against one, there is no telling which is right.
            among = distances(vectors[others, None], vectors[others], backbones)
            outvoted = np.count_nonzero(among < SAME_PERSON) > len(others)
            yield None if outvoted else rows[0], STRANGE
