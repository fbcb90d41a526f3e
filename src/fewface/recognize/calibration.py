"""The thresholds under which a face is "unknown" and a pair is "different".

Two groups stand in for strangers: the reference people, and each enrolled person as a stranger to
the rest. The first is large, but only the second looks like the user's own photos. Each gives a
threshold, and the stricter one is used.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from fewface.arrays import Floats, Ints, largest
from fewface.backbones.embedding_table import Embedded
from fewface.recognize.gallery import Gallery
from fewface.recognize.model_file import Calibration

# Few people say little about their strangers, so against the reference people a gallery is
# treated as having at least this many.
SMALLEST_GALLERY = 100
# With this many strangers expected above the threshold, they are counted instead of modelled.
COUNTABLE = 10
# How many pairs of the user's own the reference people's spread of scores is worth.
PRIOR_PAIRS = 20
# Two enrolled people this much closer to each other than to anyone else are one person twice.
TWICE_ENROLLED = 0.35


class Lookalike(NamedTuple):
    person: int
    nearest: int
    score: float
    is_same: bool  # by all appearances


class Tail(NamedTuple):
    """The upper tail of the scores of wrong pairs, as part of a Gaussian."""

    start: float
    share: float  # of the pairs that score above `start`
    spread: float
    evidence: float  # independent pairs above `start`

    @classmethod
    def fit(cls, top: Floats, pairs: int, people: int, repeats: int) -> "Tail":
        """`top` are the best scores of `pairs`, best first. Each pair is there `repeats` times."""
        count = max(1, min(pairs // 2, max(2 * people, 60), len(top) - 1))
        start, share = float(top[count - 1] + top[count]) / 2, count / pairs
        z = -ndtri(share)
        mean_excess = np.exp(-z * z / 2) / np.sqrt(2 * np.pi) / ndtr(-z) - z
        spread = float(top[:count].mean() - start) / mean_excess
        return cls(start, share, spread, count / repeats)

    def leaning_on(self, prior: "Tail") -> "Tail":
        evidence = self.evidence + PRIOR_PAIRS
        variance = (self.evidence * self.spread**2 + PRIOR_PAIRS * prior.spread**2) / evidence
        return self._replace(spread=float(np.sqrt(variance)))

    def threshold(self, rate: float) -> float:
        """The score that a new wrong pair passes at `rate`, allowing for doubt about the spread."""
        z = -stdtrit(self.evidence + PRIOR_PAIRS, rate)
        return float(self.start + self.spread * (z + ndtri(self.share)))


class Strangers(NamedTuple):
    """One group of stand-ins, scored against a gallery of `size`."""

    best: Floats
    tail: Tail
    size: int

    def threshold(self, rate: float, assumed_size: int) -> float:
        per_pair = _per_pair(rate, assumed_size)
        share = -np.expm1(self.size * np.log1p(-per_pair))
        if (expected := share * len(self.best)) >= COUNTABLE:
            # A plain percentile would break the promise half of the time.
            allowed = expected - np.sqrt(expected)
            return float(np.quantile(self.best, 1 - allowed / len(self.best), method="higher"))
        return self.tail.threshold(per_pair)


class Evidence(NamedTuple):
    reference: Strangers
    enrolled: Strangers | None
    lookalikes: list[Lookalike]

    @classmethod
    def gather(cls, gallery: Gallery, photos: Embedded) -> "Evidence":
        size, outsiders = len(gallery.names), gallery.reference.shape[1]
        best, _, top = _as_strangers(gallery, gallery.reference[0], np.arange(outsiders))
        reference = Strangers(best, Tail.fit(top, outsiders * size, size, 1), size)
        if size == 1:
            return cls(reference, None, [])
        faces = gallery.space(photos.vectors[photos.ordinals() == 0][gallery.peers])
        best, lookalikes, top = _as_strangers(gallery, faces, outsiders + gallery.peers)
        tail = Tail.fit(top, len(faces) * (size - 1), len(faces), 2).leaning_on(reference.tail)
        return cls(reference, Strangers(best, tail, size), lookalikes)

    def calibrate(self, rate: float) -> Calibration:
        size = self.reference.size
        by_reference = self.reference.threshold(rate, max(size, SMALLEST_GALLERY))
        for_pairs = self.reference.tail.threshold(_per_pair(rate, SMALLEST_GALLERY))
        if self.enrolled is None:
            return Calibration(rate, by_reference, for_pairs, by_reference, None)
        by_enrolled = self.enrolled.threshold(rate, size)
        for_pairs = max(for_pairs, self.enrolled.tail.threshold(rate))
        return Calibration(
            rate, max(by_reference, by_enrolled), for_pairs, by_reference, by_enrolled
        )


def _per_pair(rate: float, people: int) -> float:
    return float(-np.expm1(np.log1p(-rate) / people))


def _as_strangers(
    gallery: Gallery, faces: Floats, members: Ints
) -> tuple[Floats, list[Lookalike], Floats]:
    """Each face's best score, whom the enrolled among them resemble, and the best of all pairs."""
    wanted = max(2 * len(gallery.names), 60) + 1
    best, lookalikes, top = [], [], np.zeros(0, np.float32)
    for block, scores in gallery.score_blocks(faces, members):
        for person, row in zip(members[block] - gallery.reference.shape[1], scores, strict=True):
            if person >= 0:
                nearest, (score, *rest) = int(row.argmax()), largest(row, 2)
                is_same = (
                    len(row) > 3 and score - rest[0] > TWICE_ENROLLED and score > TWICE_ENROLLED
                )
                lookalikes.append(Lookalike(int(person), nearest, float(score), bool(is_same)))
                if is_same:
                    row[nearest] = rest[0]
        best.append(scores.max(1))
        top = largest(np.r_[top, scores[np.isfinite(scores)]], wanted)
    return np.concatenate(best), lookalikes, top
