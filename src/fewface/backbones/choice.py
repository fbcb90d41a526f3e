"""The choose stage: which face of each photo in a person's folder is that person."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from fewface.arrays import Floats, Ints, Mask
from fewface.backbones.embedder import distances
from fewface.backbones.weights import Pinned
from fewface.tables import read_column, write_table

MOST_ANCHORS = 100
AMBIGUOUS = "it shows {} faces and none dominates: crop it, or add a photo of this person alone"
NO_MATCH = "none of its {} faces matches this person's other photos"
STRANGE = "it looks unlike this person's other photos"


def choose_faces(
    faces: Path, embeddings: Path, backbones: Sequence[Pinned], same_person: float, output: Path
) -> None:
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
            own, _choose(own, vectors, contenders, backbones, same_person), strict=True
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
    photos: list[Ints],
    vectors: Floats,
    contenders: Mask,
    backbones: Sequence[Pinned],
    same_person: float,
) -> Iterator[tuple[int | None, str]]:
    """For each photo of one person: the row to enrol or None, and any remark."""
    plain = [rows for rows in photos if contenders[rows].sum() == 1]
    if not plain:
        yield from ((None, AMBIGUOUS.format(len(rows))) for rows in photos)
        return
    # The faces that dominate their photos, those that are alone in them first.
    anchors = np.array([rows[0] for rows in sorted(plain, key=len)][:MOST_ANCHORS])
    apart = [distances(vectors[rows, None], vectors[anchors], backbones) for rows in photos]
    support = np.sum([each.min(0) < same_person for each in apart], axis=0)
    # The person is whoever is in most photos, with every anchor that a chain of matches reaches.
    linked = distances(vectors[anchors, None], vectors[anchors], backbones) < same_person
    core = np.arange(len(anchors)) == support.argmax()
    while (reached := linked[core].any(0)).sum() > core.sum():
        core = reached
    is_outvoted = support[core].max() > support[~core].max(initial=0)

    for rows, to_anchors in zip(photos, apart, strict=True):
        dominates = contenders[rows].sum() == 1
        # In a crowd somebody is bound to resemble one anchor, so there most of them must agree.
        typical = np.median(to_anchors[:, core], axis=1)
        if dominates and to_anchors[0, core].min() < same_person and typical.argmin() == 0:
            yield rows[0], ""
        elif typical.min() < same_person:
            yield rows[typical.argmin()], ""
        elif dominates:  # one against one, there is no telling which is right
            yield None if is_outvoted else rows[0], STRANGE
        else:
            yield None, NO_MATCH.format(len(rows))
