"""Fine-tuning a backbone with FaceNet's triplet loss, on triplets mined within each batch."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fewface.arrays import Ints, Pixels
from fewface.backbones.settings import Triplet
from fewface.backbones.training import jitter
from fewface.errors import FewfaceError
from fewface.runtime.training_loop import Run, as_images, train, warm_cosine


def triplet_loss(vectors: Tensor, people: Tensor, margin: float) -> Tensor:
    """The mean loss of the batch's valid triplets that still have one."""
    squared = (vectors[:, None] - vectors).square().sum(2)
    same = people[:, None] == people
    positive = same & ~torch.eye(len(people), dtype=torch.bool, device=people.device)
    valid = positive[:, :, None] & ~same[:, None, :]  # [anchor, positive, negative]
    losses = (squared[:, :, None] - squared[:, None, :] + margin).relu() * valid
    return losses.sum() / (losses > 0).sum().clamp(min=1)


def tune_backbone(
    network: nn.Module, faces: Pixels, people: Ints, settings: Triplet, run: Run
) -> list[float]:
    """Batch norm stays frozen: a few people a batch would wreck its statistics."""
    network.eval().to(run.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    pixels, labels = torch.from_numpy(faces), torch.from_numpy(people)
    albums = [album for p in labels.unique() if len(album := (labels == p).nonzero()[:, 0]) > 1]
    if len(albums) < 2:
        raise FewfaceError("triplet: it needs two reference people with two photos or more each")

    def batch_loss() -> Tensor:
        chosen = (albums[i] for i in torch.randperm(len(albums))[: settings.people_per_batch])
        batch = torch.cat([a[torch.randperm(len(a))[: settings.photos_per_person]] for a in chosen])
        vectors = network(jitter(as_images(pixels[batch].to(run.device))))
        unit_vectors = functional.normalize(vectors.float())
        return triplet_loss(unit_vectors, labels[batch].to(run.device), settings.margin)

    optimizer = torch.optim.Adam(network.parameters(), settings.learning_rate, fused=True)
    return train(network, optimizer, batch_loss, run, warm_cosine)
