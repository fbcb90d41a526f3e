"""Training a backbone from scratch: by fewface's recipe, or by the low-shot paper's."""

import math
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import update_bn

from fewface.arrays import Ints, Pixels
from fewface.backbones.networks import Trainable, untrained
from fewface.backbones.registry import Backbone
from fewface.backbones.settings import TrainBackbone
from fewface.runtime.training_loop import (
    Run,
    as_images,
    mixed_precision,
    paper_sgd,
    train,
    warm_cosine,
)

COSINE_SCALE, COSINE_MARGIN = 16, 0.25


class Trained(NamedTuple):
    network: Trainable
    classifier: nn.Linear  # takes the network's output only under the softmax recipe
    losses: list[float]


def jitter(images: Tensor, light: bool = True) -> Tensor:
    """Rotation, crop and scale, and flip; with `light`, also brightness, contrast and colour."""

    def uniform(reach: float, *shape: int) -> Tensor:
        return (torch.rand(len(images), *shape, device=images.device) * 2 - 1) * reach

    angle, scale, mirror = uniform(math.radians(10)), 1 + uniform(0.12), uniform(1).sign()
    cos, sin = angle.cos() * scale, angle.sin() * scale
    matrix = torch.stack([cos * mirror, -sin, uniform(0.08), sin * mirror, cos, uniform(0.08)], 1)
    with torch.autocast(images.device.type, enabled=False):
        grid = functional.affine_grid(matrix.view(-1, 2, 3), list(images.shape), False)
        images = functional.grid_sample(images, grid, padding_mode="border", align_corners=False)
    if light:
        grey = images.mean(1, keepdim=True)
        images = grey + (images - grey) * (0.7 + uniform(0.7, 1, 1, 1))
        images = images * (1 + uniform(0.35, 1, 1, 1)) + uniform(0.3, 1, 1, 1)
    return images.contiguous(memory_format=torch.channels_last)


def margin_loss(features: Tensor, classes: Tensor, people: Tensor) -> Tensor:
    """A cosine softmax in which the right class must win by a margin (Wang et al., 2018)."""
    cosines = (functional.normalize(features) @ functional.normalize(classes).T).float()
    margins = functional.one_hot(people, len(classes)) * COSINE_MARGIN
    return functional.cross_entropy(COSINE_SCALE * (cosines - margins), people)


def squared_gradient_magnitude(features: Tensor, logits: Tensor, people: Tensor) -> Tensor:
    """How far each example alone would move a linear classifier (Hariharan and Girshick, 2017).
    Where that is little, a few examples give nearly the same classifier as all of them."""
    errors = logits.float().softmax(1) - functional.one_hot(people, logits.shape[1])
    return (errors.square().sum(1) * features.float().square().sum(1)).mean()


def train_network(
    backbone: Backbone, faces: Pixels, people: Ints, settings: TrainBackbone, run: Run
) -> Trained:
    """For `settings.epochs`, or `run.steps` if that is less."""
    steps = math.ceil(settings.epochs * len(faces) / settings.batch_size)
    torch.manual_seed(run.seed)
    network = untrained(backbone)
    classifier = nn.Linear(network.width, int(people.max()) + 1, bias=False)
    model = nn.ModuleList([network, classifier])
    model.to(run.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    pixels, labels = (torch.from_numpy(array).to(run.device) for array in (faces, people))
    recipe = {"margin": _by_margin, "softmax": _by_softmax}[settings.recipe]
    losses = recipe(model, pixels, labels, settings, replace(run, steps=min(run.steps, steps)))
    return Trained(network.eval(), classifier, losses)


def _by_margin(
    model: nn.ModuleList, pixels: Tensor, labels: Tensor, settings: TrainBackbone, run: Run
) -> list[float]:
    network, classifier = model
    # Half way between drawing photos evenly and drawing people evenly.
    chances = labels.bincount()[labels].float().rsqrt()

    def batch_loss() -> Tensor:
        batch = chances.multinomial(settings.batch_size, replacement=True)
        features = network(jitter(as_images(pixels[batch])))
        return margin_loss(features, classifier.get_parameter("weight"), labels[batch])

    optimizer = torch.optim.AdamW(
        model.parameters(), settings.learning_rate, weight_decay=0.05, fused=True
    )
    losses = train(model, optimizer, batch_loss, run, warm_cosine)
    _whiten(network, pixels)
    return losses


def _by_softmax(
    model: nn.ModuleList, pixels: Tensor, labels: Tensor, settings: TrainBackbone, run: Run
) -> list[float]:
    network, classifier = model
    # The paper's features come straight from a ReLU. Untrained, this batch norm changes nothing.
    last_norm, network.fc = network.fc, nn.Identity()

    def batch_loss() -> Tensor:
        batch = torch.randperm(len(labels), device=run.device)[: settings.batch_size]
        features = network(as_images(pixels[batch]))
        logits = classifier(features)
        penalty = settings.sgm_weight * squared_gradient_magnitude(features, logits, labels[batch])
        return functional.cross_entropy(logits, labels[batch]) + penalty

    losses = train(model, paper_sgd(model, settings.learning_rate), batch_loss, run, warm_cosine)
    # After a few dozen steps, batch norm's running averages still lag far behind the weights.
    batches = torch.randperm(len(labels))[:1024].tensor_split(math.ceil(len(labels[:1024]) / 128))
    with mixed_precision(run.device):
        update_bn((as_images(pixels[batch]) for batch in batches), network)
    network.fc = last_norm
    return losses


@torch.no_grad()
def _whiten(network: nn.Module, pixels: Tensor) -> None:
    """Trained on few people, a network uses about as few dimensions. There strangers match so
    closely by chance that a safe threshold names nobody, so those dimensions are turned down."""
    features = torch.cat([network(as_images(batch)) for batch in pixels.split(256)])
    variances, directions = torch.linalg.eigh(features.T.cov())
    network.whitening = (directions * (1 + variances / variances.mean()).rsqrt()).contiguous()
