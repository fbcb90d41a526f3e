"""The limits stage: how alike two faces must be to pass for one person, and how unlike for two."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from fewface.arrays import Floats, Mask
from fewface.backbones.embedding_table import Embedded
from fewface.backbones.weights import Pinned
from fewface.errors import FewfaceError
from fewface.recognize.crowding import NEIGHBOURS, crowding_in

FEWEST_REFERENCE_PEOPLE = 5
WRONG_PAIRS_PASSED = 0.005
MOST_PHOTOS = 1500
BENEFIT_OF_DOUBT, BEYOND_CROWDING = 0.6, 0.1


@dataclass(frozen=True)
class Limits:
    """As the first backbone sees faces."""

    same_person: float  # the L2 distance that one pair of different people in 200 comes within
    two_people: float  # the likeness under which a pair is plainly not one person
    reference: Floats  # [photos, width]

    def likeness(self, first: Floats, second: Floats) -> Floats:
        """[first, second]: cosines, raised for a face that resembles many people. A baby's does,
        and says little about the adult that it will be."""
        cosines, crowding = self._compare(first, second)
        return cosines + BENEFIT_OF_DOUBT * crowding

    def surely_match(self, first: Floats, second: Floats) -> Mask:
        """[first, second]: within the limit, and by more than two babies are."""
        cosines, crowding = self._compare(first, second)
        return (cosines > 1 - self.same_person**2 / 2) & (cosines > crowding + BEYOND_CROWDING)

    def _compare(self, first: Floats, second: Floats) -> tuple[Floats, Floats]:
        first, second = (each[:, : self.reference.shape[1]] for each in (first, second))
        crowding = (crowding_in(each @ self.reference.T, NEIGHBOURS) for each in (first, second))
        return first @ second.T, np.maximum.outer(*crowding)


def measure_limits(reference: Embedded, backbones: Sequence[Pinned]) -> Limits:
    require_enough(len(reference.names), "")
    firsts = np.argsort(reference.ordinals(), kind="stable")[:MOST_PHOTOS]
    people, vectors = reference.people[firsts], reference.vectors[firsts, : backbones[0].width]
    wrong = people[:, None] < people
    apart = np.sqrt(np.maximum(2 - 2 * (vectors @ vectors.T)[wrong], 0))
    # A handful of people have no such pair to count, so a Gaussian has a say too.
    modelled = apart.mean() + apart.std() * NormalDist().inv_cdf(WRONG_PAIRS_PASSED)
    same_person = round(float(min(np.quantile(apart, WRONG_PAIRS_PASSED), modelled)), 3)
    limits = Limits(same_person, 0, vectors[reference.ordinals()[firsts] == 0])
    likeness, share = limits.likeness(vectors, vectors), backbones[0].backbone.plainly_different
    return replace(limits, two_people=float(np.quantile(likeness[wrong], share)))


def require_enough(people: int, which: str) -> None:
    if people < FEWEST_REFERENCE_PEOPLE:
        raise FewfaceError(
            f"reference: it has {people} usable people{which}, and at least "
            f"{FEWEST_REFERENCE_PEOPLE} are needed to stand in for strangers"
        )
