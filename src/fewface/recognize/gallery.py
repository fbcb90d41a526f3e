"""The enrolled people, and how a face is scored against them.

A score is a cosine, less a discount for how much the face resembles its nearest other people, less
the same for the enrolled person. So an ordinary face, or a blurred one, must match more closely
than a distinctive one. The other people are the cohort: the reference people, and the enrolled
people themselves, who are the only sample of the user's own kind of photos.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from fewface.arrays import Floats, Ints, Mask, blocks, largest
from fewface.recognize.space import Space

NEIGHBOURS = 10
MOST_PEERS = 2048  # enrolled people in the cohort: a limit keeps enrolment linear
SCORES_AT_ONCE = 4_000_000
ABSENT = -1.0  # the least that a cosine can be
# The mirror image moves a score by about 0.015. Below the threshold it is also worth taking for
# the sake of `nearest`.
CLEARLY_ABOVE, CLEARLY_BELOW = 0.05, 0.08
DEAD_HEAT = 0.01


def choose_peers(people: int) -> Ints:
    return np.linspace(0, people - 1, min(people, MOST_PEERS)).astype(int)


@dataclass(frozen=True)
class Discount:
    """What a face pays for its crowding: half of it, and more for what lies above the usual.

    Where a backbone tells people apart badly, as with small children, wrong pairs score higher
    by far more than their crowding is.
    """

    usual: float
    surcharge: float

    def __call__(self, crowding: Floats) -> Floats:
        return crowding / 2 + self.surcharge * np.maximum(crowding - self.usual, 0)


@dataclass(frozen=True)
class Gallery:
    names: list[str]
    space: Space
    discount: Discount
    weights: Floats  # [looks, people, width]: the classifier, a vector for each look
    reference: Floats  # [looks, reference people, width]
    peers: Ints  # the enrolled people who are in the cohort
    crowding: Floats  # [looks, people]: the mean cosine to the nearest of the cohort
    next_nearest: Floats  # [looks, people]: the cosine to the first one beyond those

    @classmethod
    def build(
        cls, names: list[str], space: Space, discount: Discount, weights: Floats, reference: Floats
    ) -> "Gallery":
        peers = choose_peers(len(names))
        cohort = np.concatenate([reference, weights[:, peers]], axis=1).swapaxes(1, 2)
        count = _neighbours(reference)
        nearest = np.zeros((*weights.shape[:2], count + 1), np.float32)
        for block in blocks(len(names), 256):
            cosines = weights[:, block] @ cohort
            (own,) = np.nonzero((peers >= block.start) & (peers < block.stop))
            cosines[:, peers[own] - block.start, reference.shape[1] + own] = ABSENT
            nearest[:, block] = largest(cosines, count + 1)
        crowding = nearest[..., :count].mean(2)
        return cls(names, space, discount, weights, reference, peers, crowding, nearest[..., count])

    def scores(self, faces: Floats, members: Ints | None = None) -> Floats:
        """[faces, people], for faces that are already in the space.

        `members` scores people of the cohort as the strangers that they would be without it: it
        gives each face's place among the reference people followed by the enrolled.
        """
        count, rows = _neighbours(self.reference), np.arange(len(faces))
        cosines = faces @ self.weights.swapaxes(1, 2)  # [looks, faces, people]
        to_reference = faces @ self.reference.swapaxes(1, 2)
        crowding = self.crowding[:, None]
        if members is not None:
            person = members - self.reference.shape[1]
            enrolled = person >= 0
            to_reference[:, rows[~enrolled], members[~enrolled]] = ABSENT
            cosines[:, rows[enrolled], person[enrolled]] = -np.inf
            in_cohort = (~enrolled | np.isin(person, self.peers))[:, None]
            counted = np.maximum(cosines - self.next_nearest[:, None], 0) * in_cohort
            crowding = crowding - counted / count

        # The best match may be the face's own person, who must not count against it.
        to_peers = cosines[..., self.peers]
        to_peers[to_peers >= cosines.max(2, keepdims=True)] = ABSENT
        nearest = largest(np.concatenate([to_reference, to_peers], axis=2), count)
        cosines -= self.discount(crowding)
        cosines -= self.discount(nearest.mean(2, keepdims=True))
        return cosines.max(0)

    def score_blocks(
        self, faces: Floats, members: Ints | None = None
    ) -> Iterator[tuple[slice, Floats]]:
        """`scores`, a few faces at a time."""
        size = max(1, SCORES_AT_ONCE // (len(self.names) + self.reference.shape[1]) // 3)
        for block in blocks(len(faces), size):
            yield block, self.scores(faces[block], None if members is None else members[block])

    def settled_scores(
        self, singles: Floats, mirrored: Callable[[Ints], Floats], threshold: float
    ) -> Iterator[tuple[slice, Floats]]:
        """Scores as they are shipped, from a backbone's embeddings of the crops alone.

        Only where the call is close is `mirrored` asked for those with the mirror image in them.
        """
        for block, scores in self.score_blocks(self.space(singles)):
            best, lead = _best_and_lead(scores)
            settled = (best > threshold + CLEARLY_ABOVE) & (lead > CLEARLY_ABOVE)
            (close,) = np.nonzero(~settled & (best > threshold - CLEARLY_BELOW))
            if len(close):
                scores[close] = self.scores(self.space(mirrored(block.start + close)))
            yield block, scores

    def pair_scores(self, first: Floats, second: Floats) -> Floats:
        """The same kind of score between photos, row by row, whether or not they are enrolled."""
        return (first * second).sum(1) - self.discount_of(first) - self.discount_of(second)

    def discount_of(self, faces: Floats) -> Floats:
        """Leaves out the nearest of the cohort, who may be the face's own person."""
        cosines = np.hstack([faces @ self.reference[0].T, faces @ self.weights[0, self.peers].T])
        return self.discount(crowding_in(cosines, _neighbours(self.reference)))


def crowding_in(cosines: Floats, neighbours: int) -> Floats:
    """The mean of each row's best cosines, but for the very best, who may be the same person."""
    return largest(cosines, neighbours + 1)[:, 1:].mean(1)


def is_named(scores: Floats, threshold: float) -> Mask:
    """Which faces get their best candidate's name. A dead heat names nobody."""
    best, lead = _best_and_lead(scores)
    return (best > threshold) & (lead > DEAD_HEAT)


def _best_and_lead(scores: Floats) -> tuple[Floats, Floats]:
    top = largest(np.pad(scores, ((0, 0), (0, 1)), constant_values=-np.inf), 2)
    return top[:, 0], top[:, 0] - top[:, 1]


def _neighbours(reference: Floats) -> int:
    return max(1, min(NEIGHBOURS, reference.shape[1] // 2))
