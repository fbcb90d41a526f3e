"""The rate of wrong names, for each rate and each kind of person, on people who are vectors."""

from dataclasses import replace

import numpy as np
import pytest
from support.synthetic import WIDTH, gallery_of, head_of, people, photos_of

from fewface.arrays import unit
from fewface.backbones.embedding_table import Embedded
from fewface.recognize.calibration import Evidence
from fewface.recognize.crowding import fit_discount
from fewface.recognize.gallery import Originals, is_named


def children(random, count):
    """They share a likeness, and differ in fewer ways than adults do."""
    return unit(people(random, count) * (np.arange(WIDTH) < 40) + 0.6 * np.eye(WIDTH)[0])


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def head():
    random = np.random.default_rng(1)
    return head_of(random, np.vstack([people(random, 1100), children(random, 100)]))


def named(gallery, faces, rate=0.01, caution=""):
    """Who each face is taken for, or -1."""
    scores = gallery.scores(gallery.space(faces))
    threshold = Evidence.gather(gallery).calibrate(rate, caution).threshold
    return np.where(is_named(scores, threshold), scores.argmax(1), -1)


def again(random, faces):
    return photos_of(random, faces).vectors


@pytest.mark.parametrize("rate", [0.1, 0.01, 0.001])
def test_each_rate_holds_within_its_sampling_error(random, head, rate):
    galleries, strangers = 4, 8000
    accepted = np.mean(
        [
            named(
                gallery_of(head, photos_of(random, people(random, 300))),
                again(random, people(random, strangers)),
                rate,
            )
            >= 0
            for _ in range(galleries)
        ]
    )
    assert rate / 10 < accepted < rate + 2 * np.sqrt(rate / (galleries * strangers))


@pytest.mark.parametrize(("young", "grown"), [(1, 7), (20, 0)])
def test_children_draw_no_more_than_their_share_of_children(random, head, young, grown):
    accepted = []
    for _ in range(8):
        faces = np.vstack([children(random, young), people(random, grown)])
        gallery = gallery_of(head, photos_of(random, faces))
        accepted.append(named(gallery, again(random, children(random, 500))) >= 0)
    assert np.mean(accepted) < 0.02


def test_children_cost_the_adults_nothing(random, head):
    adults = people(random, 7)
    hard = unit(adults.repeat(200, 0) + 1.1 * people(random, 1400))
    photos = photos_of(random, np.vstack([adults, children(random, 8)]))
    alone, together = (
        (named(gallery_of(head, each), hard) == np.arange(7).repeat(200)).mean()
        for each in (photos.where(photos.people < 7), photos)
    )
    assert 0.3 < alone < 0.95
    assert together > alone - 0.03


def test_caution_covers_a_kind_that_the_reference_lacks(random):
    adults_only = head_of(random, people(random, 600))
    faces = np.vstack([children(random, 1), people(random, 7)])
    gallery = gallery_of(adults_only, photos_of(random, faces))
    strangers = again(random, children(random, 2000))
    assert (named(gallery, strangers) >= 0).mean() > 0.02
    assert (named(gallery, strangers, caution="a reason") >= 0).mean() < 0.005
    assert (named(gallery, again(random, faces), caution="a reason") == np.arange(8)).mean() > 0.7


def test_the_surcharge_is_what_the_reference_calls_for(random):
    adults = people(random, 1100)
    mixed, is_even = fit_discount(np.vstack([adults, children(random, 100)]))
    assert (mixed.surcharge > 0, is_even) == (True, True)
    assert fit_discount(adults)[0].surcharge == 0
    assert fit_discount(adults[:200])[1] is None


def test_a_backbone_that_cannot_tell_some_people_apart_is_noticed(random):
    alike = unit(people(random, 30).repeat(2, 0) + 0.1 * people(random, 60))
    assert fit_discount(np.vstack([people(random, 1140), alike]))[1] is False


def test_photos_that_differ_widely_each_match_and_draw_no_more_strangers(random, head):
    young, old = people(random, 100), people(random, 100)
    owners = np.r_[np.arange(50).repeat(2), 50:100]
    both = np.vstack([np.stack([young[:50], old[:50]], 1).reshape(100, -1), young[50:]])
    names = list(map(str, range(100)))
    gallery = gallery_of(head, Embedded(names, owners, again(random, both), owners))
    assert gallery.further_owners.tolist() == owners[:100].tolist()
    scores = [gallery.scores(gallery.space(again(random, f))).diagonal() for f in (young, old)]
    assert min(scores[0][:50].mean(), scores[1][:50].mean()) > scores[0][50:].mean() - 0.06
    taken_for = named(gallery, again(random, people(random, 8000)), rate=0.1)
    assert (taken_for[taken_for >= 0] < 50).mean() == pytest.approx(0.5, abs=0.1)


def test_an_original_is_named_whatever_the_threshold_unless_it_has_two_names(random, head):
    photos = photos_of(random, people(random, 5))
    gallery = gallery_of(head, photos)
    originals = Originals(gallery.space(photos.vectors[[0, 1, 1]]), np.arange(3))
    ((_, scores),) = replace(gallery, originals=originals).settled_scores(photos.vectors, None, 0.9)
    assert is_named(scores, 0.9).tolist() == [True, False, False, False, False]
    assert scores[0].argmax() == 0
