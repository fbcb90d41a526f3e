"""How much a face resembles other people, and what that takes off its scores."""

from dataclasses import dataclass

import numpy as np

from fewface.arrays import Floats, largest

NEIGHBOURS = 10
ABSENT = -1.0  # the least that a cosine can be
USUAL_SHARE = 0.25  # the most distinctive quarter of the reference people pay no surcharge
SURCHARGES = np.arange(11) / 10
# The most crowded twentieth stand for the hardest kind of person. Their wrong pairs may be this
# many times as common among the best thousandth of all pairs: a threshold is set for 100 people,
# of whom the promise allows for 20 to be of that kind.
CROWDED_SHARE, BEST_PAIRS, MOST_EXCESS = 0.05, 0.001, 5
FEWEST_TO_MEASURE, MOST_TO_MEASURE = 1000, 2500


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


def fit_discount(people: Floats) -> tuple[Discount, bool | None]:
    """The least surcharge under which crowded people draw no more than their share of each other,
    and whether any does that. With too few people to tell, that is None."""
    sample = people[:: -(-len(people) // MOST_TO_MEASURE)]
    cosines, count = sample @ people.T, neighbours(len(people))
    nearest = largest(cosines, count + 2)[:, 1:]
    crowding = nearest[:, :count].mean(1)
    usual = float(np.quantile(crowding, USUAL_SHARE))
    if len(people) < FEWEST_TO_MEASURE:
        return Discount(usual, 0), None

    first, second = np.triu_indices(len(sample), 1)
    pairs = (sample @ sample.T)[first, second]
    # A stranger is not in the cohort, so neither of a pair counts towards the other's crowding.
    alone = [crowding[s] - np.maximum(pairs - nearest[s, -1], 0) / count for s in (first, second)]
    is_crowded = crowding > np.quantile(crowding, 1 - CROWDED_SHARE)
    crowded = is_crowded[first] & is_crowded[second]
    for surcharge in SURCHARGES:
        discount = Discount(usual, float(surcharge))
        scores = pairs - discount(alone[0]) - discount(alone[1])
        if (
            scores[crowded] > np.quantile(scores, 1 - BEST_PAIRS)
        ).mean() < MOST_EXCESS * BEST_PAIRS:
            return discount, True
    return discount, False


def crowding_in(cosines: Floats, count: int | None = None) -> Floats:
    """The mean of each row's best cosines, but for the very best, who may be the same person."""
    return largest(cosines, (count or neighbours(cosines.shape[1])) + 1)[:, 1:].mean(1)


def neighbours(cohort: int) -> int:
    return max(1, min(NEIGHBOURS, cohort // 2))
