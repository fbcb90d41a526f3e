"""The plain cosine baseline, which stands beside every result."""

from collections.abc import Iterator, Sequence

import numpy as np

from fewface.arrays import Floats, blocks, unit
from fewface.backbones.embedding_table import Embedded
from fewface.backbones.weights import Pinned
from fewface.recognize.gallery import SCORES_AT_ONCE


def customary_cosine(backbones: Sequence[Pinned]) -> float | None:
    """The baseline's threshold. A fusion has none, nor has a backbone that was trained here."""
    return backbones[0].backbone.customary_cosine if len(backbones) == 1 else None


def baseline_scores(enrolled: Embedded, vectors: Floats) -> Iterator[tuple[slice, Floats]]:
    """The cosine to each person's nearest photo, with the mirror image averaged into both."""
    photos, starts = unit(enrolled.vectors), np.nonzero(enrolled.ordinals() == 0)[0]
    for block in blocks(len(vectors), max(1, SCORES_AT_ONCE // len(photos))):
        yield block, np.maximum.reduceat(unit(vectors[block]) @ photos.T, starts, axis=1)
