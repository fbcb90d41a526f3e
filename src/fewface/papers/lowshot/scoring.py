"""Who is who in one set, and how often each of them is named rightly."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fewface.arrays import Ints, Mask
from fewface.tables import read_column

# For "train" and "test", then for "base" and "novel": each person's accuracy, in percent.
Scores = dict[str, dict[str, list[float]]]


class ClassLabels:
    """Numbers the base people, then the novel ones."""

    def __init__(self, base: Sequence[Path], novel: Sequence[Path], test: Sequence[Path]) -> None:
        groups = [np.unique(read_column(faces, "name")) for faces in (base, novel)]
        self._numbers = {name: number for number, name in enumerate(np.concatenate(groups))}
        self.is_novel = np.arange(len(self._numbers)) >= len(groups[0])
        self._tested = self.people(test)
        # A second file of a training photo would flatter every arm.
        digests, seen = read_column(test, "digest"), set(read_column([*base, *novel], "digest"))
        self._counted = (self._tested >= 0) & [not d or d not in seen for d in digests]

    def people(self, faces: Sequence[Path]) -> Ints:
        """For each row; -1 for someone who takes no part."""
        return np.array([self._numbers.get(name, -1) for name in read_column(faces, "name")], int)

    def score(self, trained: Ints, guessed: Ints, test_rows: Ints, test_guessed: Ints) -> Scores:
        """A test photo that is not among `test_rows`, for want of a face, is a miss."""
        right = np.zeros(len(self._tested), bool)
        right[test_rows] = test_guessed == self._tested[test_rows]
        return {
            "train": self._by_person(trained, trained == guessed),
            "test": self._by_person(self._tested[self._counted], right[self._counted]),
        }

    def _by_person(self, people: Ints, right: Mask) -> dict[str, list[float]]:
        photos, hits = (np.bincount(people, w, len(self.is_novel)) for w in (None, right))
        groups = {"base": ~self.is_novel & (photos > 0), "novel": self.is_novel & (photos > 0)}
        return {name: (100 * hits[own] / photos[own]).tolist() for name, own in groups.items()}
