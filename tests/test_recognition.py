"""Scores, thresholds and metrics, on people who are only vectors."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from support.synthetic import SETTINGS, gallery_of, head_of, people, photos_of

from fewface.arrays import unit
from fewface.augment.verification import Variants
from fewface.evaluate.metrics import STRANGER, Outcomes, coverage, mean_and_interval
from fewface.evaluate.pairs import pair_accuracy, read_pairs
from fewface.recognize.calibration import Evidence
from fewface.recognize.gallery import Gallery, is_named
from fewface.recognize.head import finetune


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def reference():
    return people(np.random.default_rng(1), 600)


@pytest.fixture(scope="module")
def head(reference):
    return head_of(np.random.default_rng(2), reference)


def judge(gallery, faces):
    scores = gallery.scores(gallery.space(faces))
    return is_named(scores, Evidence.gather(gallery).calibrate(0.01).threshold), scores.argmax(1)


@pytest.mark.parametrize("kinship", [0, 0.7])
@pytest.mark.parametrize("size", [5, 20, 250])
def test_the_false_accept_rate_holds_on_people_unlike_the_reference(random, head, size, kinship):
    accepted, named = [], []
    for _ in range(4 + 200 // size):
        faces = people(random, size + 400, kinship)
        photos = photos_of(random, faces[:size])
        is_given, nearest = judge(gallery_of(head, photos), photos_of(random, faces).vectors)
        accepted.append(is_given[size:].mean())
        named.append((is_given[:size] & (nearest[:size] == np.arange(size))).mean())
    assert np.mean(accepted) <= 0.02
    assert np.mean(named) > 0.9


def test_a_member_of_the_cohort_is_scored_as_if_it_were_absent(random, head):
    gallery = gallery_of(head, photos_of(random, people(random, 30)))
    weights, reference, names = gallery.weights, gallery.reference, gallery.names
    shared = {key: getattr(gallery, key) for key in ("space", "discount", "further_owners")}
    build = partial(Gallery.build, first_photos=gallery.stand_ins, **shared)
    face = reference[0, :1]
    without = build(names, weights=weights, reference=reference[:, 1:])
    assert gallery.scores(face, np.array([0])) == pytest.approx(without.scores(face), abs=1e-5)
    face = weights[0, :1]
    without = build(names[1:], weights=weights[:, 1:], reference=reference)
    as_member = gallery.scores(face, np.array([reference.shape[1]]))
    assert as_member[:, 1:] == pytest.approx(without.scores(face), abs=1e-5)


def test_reference_people_who_are_enrolled_are_dropped(random, head, reference):
    photos = photos_of(random, reference[:40])
    gallery = gallery_of(head, photos)
    assert np.array_equal(gallery.reference, head.classes[:, 40:])
    assert judge(gallery, photos_of(random, reference[:40]).vectors)[0].all()


def test_someone_enrolled_twice_is_noticed_and_spoils_no_threshold(random, head):
    faces = people(random, 12)
    photos = photos_of(random, faces[[0, *range(12)]])
    gallery = gallery_of(head, photos)
    assert {each.person for each in Evidence.gather(gallery).lookalikes if each.is_same} == {0, 1}
    assert judge(gallery, photos_of(random, faces[1:]).vectors)[0].all()


def test_more_photos_help_their_person_and_attract_no_more_strangers(random, head):
    faces = people(random, 200)
    photos = photos_of(random, faces, each=5)
    gallery = gallery_of(head, photos.where((photos.people < 100) | (photos.ordinals() == 0)))
    own = gallery.scores(gallery.space(photos_of(random, faces).vectors)).diagonal()
    assert own[:100].mean() > own[100:].mean() + 0.04
    nearest = gallery.scores(gallery.space(people(random, 4000))).argmax(1)
    assert (nearest < 100).mean() == pytest.approx(0.5, abs=0.05)


def test_covered_variants_make_a_look_of_their_own(random, head):
    head = replace(head, looks=np.array([0, 2]), classes=head.classes[[0, 0]])
    photos = photos_of(random, people(random, 20))
    covered = unit(0.4 * photos.vectors + people(random, 20)).astype(np.float32)
    plain = gallery_of(head, photos)
    tuned = finetune(head, photos, [Variants(covered, np.arange(20), np.full(20, 2))], SETTINGS)
    before, after = (g.scores(g.space(covered)).diagonal().mean() for g in (plain, tuned))
    assert after > before + 0.3
    assert (tuned.weights[0] * plain.weights[0]).sum(1).min() > 0.9999


def test_fine_tuning_leans_towards_the_variant_that_was_hardest(random, head):
    photos = photos_of(random, people(random, 20))
    hard = unit(0.3 * photos.vectors + people(random, 20)).astype(np.float32)
    vectors = np.vstack([hard, *[photos.vectors] * 5])
    variants = [Variants(vectors, np.tile(np.arange(20), 6), np.zeros(120, int))]
    tuned = (
        finetune(head, photos, variants, SETTINGS.model_copy(update={"steps": n})) for n in (0, 30)
    )
    before, after = (g.scores(g.space(hard)).diagonal() for g in tuned)
    assert (after > before).all()
    assert after.mean() > before.mean() + 0.05


def test_a_dead_heat_names_nobody():
    assert is_named(np.array([[0.5, 0.499], [0.5, 0.3], [0.1, 0]]), 0.2).tolist() == [
        False,
        True,
        False,
    ]


def test_metrics_worked_out_by_hand():
    scores = np.array([[0.9, 0.1], [0.2, 0.3], [0.8, 0.7], [0.4, 0.1], [0.1, 0.6]])
    truth = np.array([0, 1, 1, STRANGER, STRANGER])
    summary = Outcomes.of([(slice(0, 5), scores)], truth, 0.5).with_faceless(1, 0).summary()
    expected = {"rank_1": 50, "dir_at_1": 25, "named": 25, "misnamed": 25, "false_accepts": 50}
    assert {key: summary[key] for key in expected} == expected
    assert (summary["cmc"]["2"], summary["coverage_at_99"]) == (75, 25)
    assert coverage(np.array([1, 0, 1, 1, 0], bool), -np.arange(5.0), 0.75) == 80
    assert mean_and_interval([1, 2, 3]) == pytest.approx((2, -0.484, 4.484), abs=1e-3)


def test_pairs_are_judged_by_the_other_folds(tmp_path):
    (tmp_path / "pairs.txt").write_text(
        "10\t1\n" + "A\t1\t2\nA\t1\tB\t1\n" * 9 + "A\t1\t3\nA\t1\tC\t1\n"
    )
    angles = {"A_0001": 0, "A_0002": 0.1, "B_0001": 1, "A_0003": 0.9}
    vectors = {name: np.array([np.cos(a), np.sin(a)]) for name, a in angles.items()}
    # The last fold fails twice: A_0003 is far from A_0001, and C has no face.
    assert pair_accuracy(read_pairs(tmp_path / "pairs.txt"), vectors) == 90
