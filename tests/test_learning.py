"""Losses, mining and edits, against values worked out another way."""

import math
from itertools import product

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

from fewface.augment.attributes import Attributes, Editor, measure
from fewface.augment.generation import DRAWN
from fewface.augment.hallucination import (
    Analogist,
    generator_loss,
    learn_hallucinator,
    mine_analogies,
)
from fewface.augment.settings import Verify
from fewface.augment.vae import DoublingConv, Vae
from fewface.augment.vae_training import VaeLoss, kl_divergence
from fewface.augment.verification import select
from fewface.backbones.early_layers import Stacked
from fewface.backbones.registry import BACKBONES
from fewface.backbones.training import margin_loss, squared_gradient_magnitude, train_network
from fewface.backbones.triplet import triplet_loss
from fewface.config import load_config
from fewface.faces.align import Crop
from fewface.runtime import training_loop
from fewface.runtime.training_loop import Run, as_images, train

LANDMARKS = np.array([(55, 65), (105, 65), (80, 90), (60, 112), (100, 112)], np.float32)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def crop():
    return Crop(np.random.default_rng(0).integers(60, 200, (160, 160, 3), np.uint8), LANDMARKS)


def test_doubling_is_upsampling_then_convolution():
    conv, x = DoublingConv(4, 5, bias=True), torch.randn(2, 4, 6, 6)
    plain = functional.conv2d(
        functional.interpolate(x, scale_factor=2), conv.weight, conv.bias, padding=1
    )
    torch.testing.assert_close(conv(x), plain)


def test_kl_divergence():
    mean, log_variance = torch.randn(3, 7), torch.randn(3, 7)
    normal = torch.distributions.Normal
    expected = torch.distributions.kl_divergence(
        normal(mean, (log_variance / 2).exp()), normal(0, 1)
    )
    torch.testing.assert_close(kl_divergence(mean, log_variance), expected.sum(1).mean())


def test_perceptual_loss_and_its_gradient():
    first, second = nn.Conv2d(3, 4, 3), nn.Conv2d(4, 2, 3)
    loss = VaeLoss(Vae(4), Stacked([first, second]), load_config().train_vae)
    made, real = torch.randn(2, 3, 64, 64, requires_grad=True), torch.randn(2, 3, 64, 64)
    ours = loss.perceptual(made, real)
    plain = sum(
        functional.mse_loss(f(made), f(real)) for f in (first, nn.Sequential(first, second))
    )
    torch.testing.assert_close(ours, plain)
    torch.testing.assert_close(*(torch.autograd.grad(x, made)[0] * 1e4 for x in (ours, plain)))


def test_triplet_loss_mines_every_violating_triplet():
    vectors, people = functional.normalize(torch.randn(7, 3)), [0, 0, 0, 1, 1, 2, 2]
    losses = [
        math.dist(vectors[a], vectors[p]) ** 2 - math.dist(vectors[a], vectors[n]) ** 2 + 0.2
        for a, p, n in product(range(7), repeat=3)
        if a != p and people[a] == people[p] != people[n]
    ]
    expected = np.mean([loss for loss in losses if loss > 0])
    assert triplet_loss(vectors, torch.tensor(people), 0.2).item() == pytest.approx(expected, 1e-5)


def test_a_resumed_training_ends_where_an_unbroken_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr(training_loop, "CHECKPOINT_SECONDS", -1)

    def trained(checkpoint, dies_at=None):
        torch.manual_seed(0)
        model, calls = nn.Linear(3, 1), []

        def loss():
            if len(calls) == dies_at:
                raise KeyboardInterrupt
            calls.append(1)
            return model(torch.randn(4, 3)).float().square().mean()

        run = Run("test", 10, 0, "cpu", checkpoint)
        train(
            model, torch.optim.Adam(model.parameters(), 0.1), loss, run, training_loop.warm_cosine
        )
        return model.weight.tolist(), len(calls)

    with pytest.raises(KeyboardInterrupt):
        trained(tmp_path / "checkpoint", dies_at=6)
    assert trained(tmp_path / "checkpoint") == (trained(None)[0], 4)


def test_an_attribute_is_the_difference_of_two_means():
    z = np.array([[0, 0], [0, 2], [4, 0], [4, 2], [99, 99]], float)
    attributes = Attributes.fit(["has", "nobody"], z, np.array([[-1, -1, 1, 1, 0], [-1] * 5]).T)
    assert (attributes.names, attributes.directions.tolist()) == (["has"], [[4, 0]])
    assert [bool(attributes.present(each)[0]) for each in z[:4]] == [False, False, True, True]


def test_a_residual_edit_adds_only_the_change(crop):
    editor = Editor(Vae(8).eval())
    (z,) = editor.encode(crop.pixels[None])
    moved = np.stack([z, z + 30])
    (unmoved, edited), (before, after) = editor.residual(crop.pixels, z, moved), editor.whole(moved)
    assert np.array_equal(unmoved, crop.pixels)
    change = after.astype(int) - before
    assert np.abs(change).mean() > 3
    unclipped = (after > 0) & (after < 255)
    assert np.abs(edited - (crop.pixels + change).clip(0, 255))[unclipped].max() <= 2


def test_measures_follow_light_and_mouth(crop):
    lit = crop._replace(pixels=(crop.pixels * np.linspace(0.5, 1, 160)[:, None]).astype(np.uint8))
    smiling = crop._replace(landmarks=LANDMARKS + np.array([(0, 0)] * 3 + [(-5, 0), (5, 0)]))
    assert measure(lit)[3] > 0.1 > -0.1 > measure(lit.mirrored())[3]
    assert measure(smiling)[2] - measure(crop)[2] == pytest.approx(0.2)


@pytest.mark.parametrize(
    ("kind", "name"), [(k, name) for k, edits in DRAWN.items() for name in edits]
)
def test_a_drawn_edit_changes_a_copy_where_it_should(crop, kind, name):
    before = crop.pixels.copy()
    made = DRAWN[kind][name](crop, np.random.default_rng(0))
    assert np.array_equal(crop.pixels, before)
    assert (made.pixels.shape, made.pixels.dtype) == (before.shape, np.uint8)
    changed = (made.pixels != before).any(2)
    eyes, mouth = (changed[y - 2 : y + 2, 50:110].mean() > 0.5 for y in (62, 112))
    assert (eyes, mouth) == (kind != "mouth", kind != "eyes")


@pytest.mark.parametrize(
    ("top_k", "keep", "kept"),
    [
        (None, "nearest", [0, 1, 2, 4, 5, 6]),
        (1, "nearest", [1, 4, 5, 6]),
        (2, "farthest", [0, 2, 4, 5, 6]),
    ],
)
def test_verification_keeps_the_top_k_under_the_threshold(top_k, keep, kept):
    kinds = np.array(["whole"] * 4 + ["classical"] * 2 + ["whole"], object)
    apart, faces = np.array([0.5, 0.2, 0.9, 1.2, 0.3, 0.4, 1.0]), np.array([0] * 6 + [1])
    chosen = select(faces, kinds, apart, Verify(threshold=1.1, top_k=top_k, keep=keep))
    assert np.nonzero(chosen)[0].tolist() == kept


def test_analogies_pair_each_step_with_the_most_parallel_of_another_person():
    centroids = np.array([[0, 0], [1, 0], [5, 5], [7, 5.5], [9, 9], [9, 10]], np.float32)
    found = mine_analogies(centroids, np.array([0, 0, 1, 1, 2, 2])).tolist()
    assert found == [
        [0, 1, 2, 3],
        [1, 0, 3, 2],
        [2, 3, 0, 1],
        [3, 2, 1, 0],
        [4, 5, 2, 3],
        [5, 4, 3, 2],
    ]
    assert not len(mine_analogies(centroids[[0, 1, 4, 5]], np.array([0, 0, 1, 1])))


def test_the_generator_loss():
    made, logits = torch.tensor([[1.0, 2.0]]), torch.tensor([[0.0, math.log(3)]])
    loss = generator_loss(made, torch.zeros(1, 2), logits, torch.tensor([0]), weight=10)
    assert loss.tolist() == pytest.approx([10 * 2.5, math.log(4)])


def test_the_sgm_loss_is_each_examples_squared_gradient():
    layer, features = nn.Linear(6, 3, bias=False), torch.randn(4, 6, requires_grad=True)
    people = torch.tensor([0, 2, 1, 2])
    losses = functional.cross_entropy(layer(features), people, reduction="none")
    gradients = [torch.autograd.grad(each, layer.weight, create_graph=True)[0] for each in losses]
    plain = torch.stack(gradients).square().sum((1, 2)).mean()
    ours = squared_gradient_magnitude(features, layer(features), people)
    torch.testing.assert_close(ours, plain)
    torch.testing.assert_close(*(torch.autograd.grad(x, features)[0] for x in (ours, plain)))


def test_the_margin_loss():
    features, classes = torch.tensor([[3.0, 4.0]]), torch.tensor([[2.0, 0.0], [0.0, 5.0]])
    expected = math.log(1 + math.exp(16 * (0.6 - (0.8 - 0.25))))
    assert margin_loss(features, classes, torch.tensor([1])).item() == pytest.approx(expected, 1e-5)


def test_the_papers_recipe_learns_unsigned_features_and_sgm_shortens_them():
    people = np.arange(24) % 2
    pixels = np.random.default_rng(0).integers(128, size=(24, 32, 32, 3), dtype=np.uint8)
    pixels[people == 1, :, :, 0] += 100

    def length(sgm_weight):
        changes = {"epochs": 4, "batch_size": 8, "learning_rate": 0.01, "sgm_weight": sgm_weight}
        settings = load_config().paper_lowshot.training.model_copy(update=changes)
        trained = train_network(
            BACKBONES["resnet10"], pixels, people, settings, Run("", 99, 0, "cpu")
        )
        features = trained.network(as_images(torch.from_numpy(pixels)))
        assert (len(trained.losses), features.min() >= 0) == (12, True)
        assert trained.classifier(features).argmax(1).tolist() == people.tolist()
        return features.norm(dim=1).mean()

    assert length(0.02) < length(0)


def test_only_unsigned_features_end_in_a_relu():
    inputs = torch.randn(3, 50, 4)
    assert Analogist(4, signed=True)(*inputs).min() < 0 == Analogist(4, signed=False)(*inputs).min()


def test_the_hallucinator_carries_a_shared_variation_to_someone_new():
    random = np.random.default_rng(0)
    faces, smile = (
        random.normal(size=(41, 8)).astype(np.float32),
        np.eye(8, dtype=np.float32)[0] * 2,
    )
    features = np.vstack([faces[1:], faces[1:] + smile])
    run = Run("test", 150, 0, "cpu")
    learnt = learn_hallucinator(
        features, np.tile(np.arange(40), 2), load_config().hallucination, run
    )
    moves = learnt.imagine(np.tile(faces[0], (20, 1)), random) - faces[0]
    assert np.abs(moves[:, 0]).min() > 1 > np.abs(moves[:, 1:]).max()
