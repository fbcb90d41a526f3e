"""The cosine softmax head: pre-trained on the reference people, fine-tuned on the enrolled."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logsumexp, ndtri

from fewface.arrays import Floats, Ints, Mask, blocks, group_directions, group_sums, unit
from fewface.augment.verification import Variants
from fewface.backbones.embedding_table import Embedded
from fewface.backbones.limits import require_enough
from fewface.recognize.gallery import NEIGHBOURS, Discount, Gallery, choose_peers, crowding_in
from fewface.recognize.space import Space
from fewface.settings import Finetune

RIVALS = 16
EVENING_OUT = 0.25  # found on LFW's reference people
# Crowding is surcharged above that of the most distinctive quarter of the reference people.
USUAL_SHARE, SURCHARGE = 0.25, 0.5


@dataclass(frozen=True)
class Head:
    """All that the reference people give. It is the same for every gallery."""

    space: Space
    discount: Discount
    names: list[str]
    looks: Ints  # those that the reference people were given, as places in LOOKS
    classes: Floats  # [looks, people, width], from each one's first photo
    centres: Floats  # [people, width], from all their photos
    crowding: Floats  # [people]: of the centres among each other
    repeats: Floats  # [pairs, 2, width]: two photos of one person, for the expected hit rate


def pretrain(photos: Embedded, covered: Variants, widths: Sequence[int], whitening: float) -> Head:
    """Each class's weights are set to its own embedding, which is where a cosine softmax with
    one example for each class ends up. What is fitted is the space in front of it."""
    require_enough(len(photos.names), "")
    space = Space.fit(photos.vectors, photos.people, widths, whitening)
    faces = space(photos.vectors)
    first = np.unique(photos.people, return_index=True)[1]
    looks = np.union1d([0], covered.looks)
    classes = _looks(faces, covered._replace(vectors=space(covered.vectors)), looks, 0)[:, first]
    later = np.setdiff1d(np.arange(len(faces)), first)
    later = later[np.unique(photos.people[later], return_index=True)[1]]
    repeats = np.stack([classes[0, photos.people[later]], faces[later]], axis=1)
    centres = group_directions(faces, photos.people, len(photos.names))
    crowding = np.concatenate(
        [_crowding(centres[block] @ centres.T) for block in blocks(len(centres), 512)]
    )
    discount = Discount(float(np.quantile(crowding, USUAL_SHARE)), SURCHARGE)
    return Head(space, discount, photos.names, looks, classes, centres, crowding, repeats)


def finetune(
    head: Head, photos: Embedded, variants: Iterable[Variants], settings: Finetune
) -> Gallery:
    """Each batch of `variants` must hold all the variants of the people that it has any of."""
    faces = head.space(photos.vectors)
    sums = group_sums(faces, photos.people, len(photos.names))
    centres = unit(sums)
    enrolled = _also_enrolled(head, centres)
    require_enough(int((~enrolled).sum()), " who are not also enrolled")
    reference = head.classes[:, ~enrolled]

    weights = np.stack([centres] * len(head.looks))
    peers = choose_peers(len(centres))
    rivals = np.vstack([centres[peers], reference[0]])
    for batch in variants:
        everyone = np.unique(photos.people[batch.photos])
        for people in (everyone[block] for block in blocks(len(everyone), 512)):
            (own,) = np.nonzero(np.isin(photos.people, people))
            owners = np.searchsorted(people, photos.people[own])
            made = batch.of(own)
            made = made._replace(vectors=head.space(made.vectors))
            looks = _looks(faces[own], made, head.looks, settings.variant_share)
            weights[:, people] = [group_directions(look, owners, len(people)) for look in looks]

            cosines = centres[people] @ rivals.T
            cosines[:, : len(peers)][people[:, None] == peers] = -np.inf
            count = min(RIVALS, len(rivals) - 1)
            nearest = rivals[np.argpartition(cosines, -count, axis=1)[:, -count:]]
            for look in range(len(head.looks) if settings.steps else 0):
                seen = made.looks == head.looks[look]
                samples = np.vstack([faces[own], made.vectors[seen]])
                labels = np.r_[owners, owners[made.photos[seen]]]
                start = weights[look, people]
                weights[look, people] = _descend(start, samples, labels, nearest, settings)
    # The mean of several photos has lost their noise, which brings it closer to look-alike
    # strangers too. Shortening it by how much the photos disagree evens out who gets them.
    agreement = np.linalg.norm(sums, axis=1) / np.bincount(photos.people)
    weights *= (agreement**EVENING_OUT)[:, None]
    return Gallery.build(photos.names, head.space, head.discount, weights, reference)


def _looks(faces: Floats, variants: Variants, looks: Ints, share: float) -> Floats:
    """[looks, photos, width]. A covered look lies half way between the covers and the bare face."""
    sums = [
        group_sums(variants.vectors[seen], variants.photos[seen], len(faces))
        for seen in (variants.looks == look for look in looks)
    ]
    bare = unit((1 - share) * faces + share * unit(sums[0]))
    return np.stack([bare, *(unit(bare + unit(covered)) for covered in sums[1:])])


def _descend(
    weights: Floats, samples: Floats, people: Ints, rivals: Floats, settings: Finetune
) -> Floats:
    """Gradient steps on the softmax loss of each person's samples.

    The other classes are frozen, and only the nearest, `rivals` [people, count, width], have a
    share of the softmax worth computing. So the cost is linear in the number of people.
    """
    cosines = [(samples * rivals[people, rival]).sum(1) for rival in range(rivals.shape[1])]
    others = logsumexp(settings.scale * np.stack(cosines), axis=0)
    sizes = np.bincount(people).astype(np.float32)[:, None]
    for _ in range(settings.steps):
        wrong = expit(others - settings.scale * (samples * weights[people]).sum(1))
        pull = group_sums(wrong[:, None] * samples, people, len(sizes)) / sizes
        weights = unit(weights + settings.learning_rate * pull)
    return weights


def _also_enrolled(head: Head, centres: Floats) -> Mask:
    """Reference people who match an enrolled person far better than any stranger should."""

    def scores(people: Floats) -> Floats:
        cosines = people @ head.centres.T
        return cosines - head.discount(head.crowding) - head.discount(_crowding(cosines))[:, None]

    # Each person may have one true match, so the strangers' tail is fitted well below those.
    sample = scores(centres[choose_peers(len(centres))])
    upper = min(4 / len(head.names), 0.25)
    shares = np.array([upper, min(10 * upper, 0.6), min(2 / len(centres) / len(head.names), 1e-5)])
    (high, low), (z_high, z_low, z_limit) = np.quantile(sample, 1 - shares[:2]), -ndtri(shares)
    limit = high + (high - low) * (z_limit - z_high) / (z_high - z_low)

    matched = np.zeros(len(head.names), bool)
    for block in blocks(len(centres), 512):
        found = scores(centres[block])
        matched[found.argmax(1)[found.max(1) > limit]] = True
    return matched


def _crowding(cosines: Floats) -> Floats:
    return crowding_in(cosines, min(NEIGHBOURS, cosines.shape[1] // 2))
