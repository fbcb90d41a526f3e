"""Training a ResNet from scratch on the reference people."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from fewface.arrays import Ints, Pixels
from fewface.backbones.networks import FaceResNet
from fewface.backbones.training_loop import Run, as_images, train, warm_cosine
from fewface.config import TrainBackbone

COSINE_SCALE, COSINE_MARGIN = 16, 0.25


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


def train_resnet(
    architecture: str, faces: Pixels, people: Ints, settings: TrainBackbone, run: Run
) -> tuple[FaceResNet, list[float]]:
    torch.manual_seed(run.seed)
    network = FaceResNet(architecture)
    classifier = nn.Linear(network.width, int(people.max()) + 1, bias=False)
    model = nn.ModuleList([network, classifier])
    model.to(run.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    pixels, labels = (torch.from_numpy(array).to(run.device) for array in (faces, people))
    # Half way between drawing photos evenly and drawing people evenly.
    chances = labels.bincount()[labels].float().rsqrt()

    def batch_loss() -> Tensor:
        batch = chances.multinomial(settings.batch_size, replacement=True)
        features = network(jitter(as_images(pixels[batch])))
        return margin_loss(features, classifier.weight, labels[batch])

    optimizer = torch.optim.AdamW(
        model.parameters(), settings.learning_rate, weight_decay=0.05, fused=True
    )
    losses = train(model, optimizer, batch_loss, run, warm_cosine)
    _whiten(network, pixels)
    return network, losses


@torch.no_grad()
def _whiten(network: FaceResNet, pixels: Tensor) -> None:
    """Trained on few people, a network uses about as few dimensions. There strangers match so
    closely by chance that a safe threshold names nobody, so those dimensions are turned down."""
    features = torch.cat([network(as_images(batch)) for batch in pixels.split(256)])
    variances, directions = torch.linalg.eigh(features.T.cov())
    network.whitening = (directions * (1 + variances / variances.mean()).rsqrt()).contiguous()
