"""LFW's own benchmark: 6,000 pairs in ten folds."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from fewface.arrays import Floats, Mask, unit
from fewface.errors import UsageError
from fewface.evaluate.metrics import percent

FOLDS = 10


def read_pairs(path: Path) -> list[tuple[str, str, bool]]:
    """Two file names without their suffix, and whether they show one person."""
    pairs = []
    for number, line in enumerate(path.read_text("utf-8-sig").splitlines()[1:], 2):
        match line.split():
            case [name, first, second]:
                pairs.append((f"{name}_{first:0>4}", f"{name}_{second:0>4}", True))
            case [name, first, other, second]:
                pairs.append((f"{name}_{first:0>4}", f"{other}_{second:0>4}", False))
            case [_, *_]:
                raise UsageError(f"{path}, line {number}: this is not a pair of LFW photos")
    return pairs


def pair_accuracy(
    pairs: list[tuple[str, str, bool]], vectors: Mapping[str, Floats]
) -> float | None:
    """Each fold is judged at the best threshold of the other nine. A missing face is an error."""
    found = np.array([a in vectors and b in vectors for a, b, _ in pairs], bool)
    same = np.array([is_same for *_, is_same in pairs], bool)
    cosines = np.zeros(len(pairs))
    cosines[found] = [
        unit(vectors[a]) @ unit(vectors[b])
        for (a, b, _), ok in zip(pairs, found, strict=True)
        if ok
    ]
    folds = np.arange(len(pairs)) * FOLDS // max(len(pairs), 1)
    right = np.zeros(len(pairs), bool)
    for fold in range(FOLDS):
        others, own = found & (folds != fold), folds == fold
        if others.any():
            right[own] = (cosines[own] > _best_threshold(cosines[others], same[others])) == same[
                own
            ]
    return percent(right & found)


def _best_threshold(cosines: Floats, same: Mask) -> float:
    order = np.argsort(cosines)
    cut = np.cumsum(np.where(same[order], -1, 1)).argmax()
    return float(cosines[order][cut : cut + 2].mean())
