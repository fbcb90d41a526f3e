"""Feature hallucination (Hariharan and Girshick, 2017): new embeddings by analogy.

The step between two clusters of one person's photos, say from a frown to a smile, is carried
over to somebody else by a small network.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from fewface.arrays import Floats, Ints, blocks, group_directions, unit
from fewface.augment.settings import Hallucination
from fewface.augment.variant import Maker, Variant
from fewface.errors import FewfaceError
from fewface.faces.align import Crop
from fewface.records import load_record
from fewface.runtime.training_loop import Run, train, warm_cosine

HIDDEN, BATCH = 512, 128
MOST_STEPS_MINED = 20_000  # mining compares every step with every other
CLASSIFIER_SCALE = 16


def cluster(features: Floats, people: Ints, count: int, seed: int) -> tuple[Floats, Ints]:
    """The k-means centroids of everyone who has two photos or more, and whose they are."""
    from sklearn.cluster import KMeans

    centroids, owners = [], []
    for person in np.nonzero(np.bincount(people) > 1)[0]:
        own = np.unique(features[people == person], axis=0)
        if len(own) > count:
            own = KMeans(count, n_init=1, random_state=seed).fit(own).cluster_centers_
        centroids += list(own)
        owners += [person] * len(own)
    return np.array(centroids, np.float32), np.array(owners, int)


def steps_within(owners: Ints) -> Ints:
    """[steps, 2]: every ordered pair of centroids of one person."""
    pairs = (permutations(np.nonzero(owners == person)[0], 2) for person in np.unique(owners))
    return np.array([pair for own in pairs for pair in own], int).reshape(-1, 2)


def mine_analogies(centroids: Floats, owners: Ints) -> Ints:
    """[analogies, 4] of (a1, a2, b1, b2): for each step a1 to a2, another person's step b1 to b2
    with the highest cosine to it, if that is positive."""
    steps = steps_within(owners)
    steps = steps[:: len(steps) // MOST_STEPS_MINED + 1]
    directions, whose = unit(centroids[steps[:, 1]] - centroids[steps[:, 0]]), owners[steps[:, 0]]
    found = [np.zeros((0, 4), int)]
    for block in blocks(len(steps), 512):
        cosines = np.where(whose[block, None] == whose, -1, directions[block] @ directions.T)
        found.append(np.hstack([steps[block], steps[cosines.argmax(1)]])[cosines.max(1) > 0])
    return np.vstack(found)


class Analogist(nn.Module):
    """Three layers from (a1, b1, b2) to a2. They learn the change from a1, since a network that
    must rebuild all of a2 draws every new person towards the few that it was trained on."""

    def __init__(self, width: int, signed: bool) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(3 * width, HIDDEN),
            nn.ReLU(),
            nn.Linear(HIDDEN, HIDDEN),
            nn.ReLU(),
            nn.Linear(HIDDEN, width),
        )
        self.signed = signed

    def forward(self, seed: Tensor, start: Tensor, end: Tensor) -> Tensor:
        moved = seed + self.layers(torch.cat([seed, start, end], 1))
        return moved if self.signed else moved.relu()  # only features that come from a ReLU


def generator_loss(
    made: Tensor, wanted: Tensor, logits: Tensor, people: Tensor, weight: float
) -> Tensor:
    """Its two terms: squared error and classification."""
    error = weight * functional.mse_loss(made, wanted)
    return torch.stack([error, functional.cross_entropy(logits, people)])


@dataclass(frozen=True)
class Hallucinator:
    centroids: Floats
    owners: Ints
    analogies: Ints
    parameters: Floats
    unit_size: float  # features are divided by this, to suit the network
    losses: list[list[float]]  # both terms, at each step

    @cached_property
    def network(self) -> Analogist:
        network = Analogist(self.centroids.shape[1], signed=bool(self.centroids.min() < 0))
        nn.utils.vector_to_parameters(torch.from_numpy(self.parameters), network.parameters())
        return network.requires_grad_(False)

    def imagine(self, seeds: Floats, random: Generator) -> Floats:
        """A new feature for each seed, by a step drawn from a random person."""
        start, end = self.centroids[
            self.analogies[random.integers(len(self.analogies), size=len(seeds)), :2].T
        ]
        inputs = (torch.from_numpy(x / np.float32(self.unit_size)) for x in (seeds, start, end))
        return self.network(*inputs).numpy() * self.unit_size

    def embeddings(self, seeds: Floats, widths: Sequence[int], random: Generator) -> Floats:
        """The same, as a unit vector for each backbone."""
        parts = np.hsplit(self.imagine(seeds, random), np.cumsum(widths)[:-1])
        return np.hstack([unit(part) for part in parts])


def learn_hallucinator(
    features: Floats,
    people: Ints,
    settings: Hallucination,
    run: Run,
    classifier: Callable[[Tensor], Tensor] | None = None,
) -> Hallucinator:
    """`classifier` maps features to logits. Without one, it is the cosine to each class's mean."""
    centroids, owners = cluster(features, people, settings.clusters, run.seed)
    analogies = mine_analogies(centroids, owners) if len(owners) else owners
    if not len(analogies):
        raise FewfaceError("hallucination needs two reference people with two photos or more each")
    size = float(np.sqrt(np.square(features).mean()))
    points, labels, rows, means = (
        torch.from_numpy(array).to(run.device)
        for array in (
            centroids / size,
            owners,
            analogies,
            group_directions(features, people, people.max() + 1),
        )
    )
    torch.manual_seed(run.seed)
    network = Analogist(features.shape[1], signed=bool(centroids.min() < 0)).to(run.device)

    def batch_loss() -> Tensor:
        a1, a2, b1, b2 = rows[torch.randint(len(rows), (BATCH,), device=run.device)].T
        made = network(points[a1], points[b1], points[b2])
        logits = (
            classifier(made * size)
            if classifier
            else CLASSIFIER_SCALE * functional.normalize(made) @ means.T
        )
        return generator_loss(made, points[a2], logits, labels[a1], settings.squared_error_weight)

    optimizer = torch.optim.Adam(network.parameters(), settings.learning_rate, fused=True)
    losses = train(network, optimizer, batch_loss, run, warm_cosine)
    parameters = nn.utils.parameters_to_vector(network.parameters()).detach().cpu().numpy()
    return Hallucinator(centroids, owners, analogies, parameters, size, losses)


def hallucination_maker(path: Path, count: int, widths: Sequence[int]) -> Maker:
    hallucinator = load_record(path, Hallucinator)
    torch.set_num_threads(1)  # faces are spread over threads already

    def make(_: Crop, vector: Floats, random: Generator) -> list[Variant]:
        made = hallucinator.embeddings(np.tile(vector, (count, 1)), widths, random)
        return [Variant("analogy", 1, each) for each in made]

    return make
