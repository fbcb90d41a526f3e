"""The two systems that every result compares: fewface as it ships, and the plain baseline."""

from collections.abc import Iterator

import numpy as np

from fewface.arrays import Floats, Ints, blocks, unit
from fewface.backbones.embedding_table import Embedded
from fewface.evaluate.metrics import STRANGER
from fewface.recognize.gallery import SCORES_AT_ONCE, Gallery, needs_mirror

Scores = Iterator[tuple[slice, Floats]]


def shipped_scores(gallery: Gallery, threshold: float, singles: Floats, vectors: Floats) -> Scores:
    """As `identify` scores: with the mirror image averaged in only where the call is close."""
    for block, scores in gallery.score_blocks(gallery.space(singles)):
        if (close := needs_mirror(scores, threshold)).any():
            scores[close] = gallery.scores(gallery.space(vectors[block][close]))
        yield block, scores


def baseline_scores(enrolled: Embedded, vectors: Floats) -> Scores:
    """The cosine to each person's nearest photo, with the mirror image averaged into both."""
    photos, starts = unit(enrolled.vectors), np.nonzero(enrolled.ordinals() == 0)[0]
    for block in blocks(len(vectors), max(1, SCORES_AT_ONCE // len(photos))):
        yield block, np.maximum.reduceat(unit(vectors[block]) @ photos.T, starts, axis=1)


def truth_of(test: Embedded, names: list[str]) -> Ints:
    places = {name: place for place, name in enumerate(names)}
    return np.array([places.get(name, STRANGER) for name in test.names], int)[test.people]
