"""The VAE paper's identification network: a linear softmax on frozen embeddings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fewface.arrays import Floats, Ints
from fewface.backbones.embedding_table import Embedded
from fewface.papers.vae.settings import PaperVae
from fewface.recognize.space import Space

PATIENCE, LEAST_PROGRESS = 5, 0.99


@dataclass(frozen=True)
class BaseHeads:
    """The softmax pre-trained on one photo of each base person, once for each seed."""

    space: Space
    features: Floats
    weights: Floats  # [seeds, base people, width]
    biases: Floats


def pretrain_softmax(
    base: Embedded, widths: Sequence[int], settings: PaperVae, seed: int
) -> BaseHeads:
    # Dropping the dimensions that the backbone leaves empty makes the many heads affordable.
    space = Space.fit(base.vectors, base.people, widths, whitening=0)
    features = space(base.vectors[base.ordinals() == 0])
    layers = []
    for offset in range(settings.seeds):
        torch.manual_seed(seed + offset)
        layers.append(nn.Linear(features.shape[1], len(features)))
        fit(layers[-1], features, np.arange(len(features)), settings)
    weights, biases = (
        np.stack([getattr(x, n).detach().numpy() for x in layers]) for n in ("weight", "bias")
    )
    return BaseHeads(space, features, weights, biases)


def finetune_softmax(
    base: BaseHeads,
    index: int,
    *,
    vectors: Floats,
    people: Ints,
    tests: Floats,
    settings: PaperVae,
    seed: int,
) -> Floats:
    """Add a class for each new person, train on the base set and theirs, and score the tests."""
    torch.manual_seed(seed + index)
    count, width = base.features.shape
    layer = nn.Linear(width, count + int(people.max()) + 1)
    with torch.no_grad():
        layer.weight[:count] = torch.from_numpy(base.weights[index])
        layer.bias[:count] = torch.from_numpy(base.biases[index])
    features = np.vstack([base.features, base.space(vectors)])
    fit(layer, features, np.r_[np.arange(count), count + people], settings)
    with torch.no_grad():
        return layer(_tensor(base.space(tests)))[:, count:].numpy()


def fit(layer: nn.Linear, features: Floats, people: Ints, settings: PaperVae) -> None:
    """Until the loss is low or stops falling. The test photos have no say in it."""
    inputs, labels = _tensor(features), torch.from_numpy(people)
    optimizer = torch.optim.NAdam(layer.parameters(), settings.learning_rate)
    losses: list[float] = []
    for _ in range(settings.epochs):
        total = 0.0
        for batch in torch.randperm(len(labels)).split(settings.batch_size):
            optimizer.zero_grad()
            loss = functional.cross_entropy(layer(inputs[batch]), labels[batch])
            loss.backward()
            optimizer.step()
            total += loss.item() * len(batch)
        losses.append(total / len(labels))
        stalled = len(losses) > PATIENCE and losses[-1] > LEAST_PROGRESS * losses[-1 - PATIENCE]
        if losses[-1] < settings.stop_loss or stalled:
            break
    print(f"{len(losses)} epochs, loss {losses[-1]:.3f}")


def _tensor(features: Floats) -> Tensor:
    return torch.from_numpy(features.astype(np.float32))
