"""The limits stage: how close two faces must be, to this backbone, to pass for one person."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from fewface.backbones.embedding_table import Embedded
from fewface.backbones.weights import Pinned
from fewface.errors import FewfaceError

FEWEST_REFERENCE_PEOPLE = 5
WRONG_PAIRS_PASSED = 0.005
MOST_PHOTOS = 1500


def same_person_distance(reference: Embedded, backbones: Sequence[Pinned]) -> float:
    """The L2 distance that only one pair of different reference people in 200 comes within."""
    require_enough(len(reference.names), "")
    firsts = np.argsort(reference.ordinals(), kind="stable")[:MOST_PHOTOS]
    people, vectors = reference.people[firsts], reference.vectors[firsts, : backbones[0].width]
    cosines = (vectors @ vectors.T)[people[:, None] < people]
    apart = np.sqrt(np.maximum(2 - 2 * cosines, 0))
    # A handful of people have no such pair to count, so a Gaussian has a say too.
    modelled = apart.mean() + apart.std() * NormalDist().inv_cdf(WRONG_PAIRS_PASSED)
    return round(float(min(np.quantile(apart, WRONG_PAIRS_PASSED), modelled)), 3)


def require_enough(people: int, which: str) -> None:
    if people < FEWEST_REFERENCE_PEOPLE:
        raise FewfaceError(
            f"reference: it has {people} usable people{which}, and at least "
            f"{FEWEST_REFERENCE_PEOPLE} are needed to stand in for strangers"
        )
