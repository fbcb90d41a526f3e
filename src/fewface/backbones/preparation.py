"""The train_backbone and triplet stages: from face tables to pinned weights."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn

from fewface.arrays import Ints, Pixels
from fewface.backbones.embedder import view
from fewface.backbones.networks import build
from fewface.backbones.pinning import tried
from fewface.backbones.registry import Backbone
from fewface.backbones.settings import TrainBackbone, Triplet
from fewface.backbones.training import Trained, train_network
from fewface.backbones.triplet import tune_backbone
from fewface.backbones.weights import Pinned
from fewface.errors import FewfaceError
from fewface.faces.face_table import main_rows, read_crops
from fewface.faces.framing import Framing
from fewface.files import atomic, sha256
from fewface.runtime.network import Hardware
from fewface.runtime.training_loop import Run
from fewface.tables import read_column


def from_scratch(
    entry: Backbone, faces: Sequence[Path], *, framing: Framing, settings: TrainBackbone, run: Run
) -> tuple[Trained, str]:
    pixels, people = labelled_views(faces, entry, framing)
    return (
        train_network(entry, pixels, people, settings, run),
        f"trained from scratch on {len(pixels)} photos of {people.max() + 1} reference people",
    )


def with_triplets(
    start: Pinned, faces: Sequence[Path], *, framing: Framing, settings: Triplet, run: Run
) -> tuple[nn.Module, str]:
    network = build(start.backbone, start.path)
    tune_backbone(network, *labelled_views(faces, start.backbone, framing), settings, run)
    return network, f"{start.origin}, then {run.steps} triplet steps on the reference people"


def save_trained(
    network: nn.Module, file: Path, *, backbone: Backbone, origin: str, hardware: Hardware
) -> Pinned:
    with atomic(file) as partial:
        torch.save(network.cpu().state_dict(), partial)
    return tried(Pinned(backbone, sha256(file), origin, trained=file), hardware)


def labelled_views(
    faces: Sequence[Path], backbone: Backbone, framing: Framing
) -> tuple[Pixels, Ints]:
    rows = main_rows(faces)
    names, people = np.unique(read_column(faces, "name")[rows], return_inverse=True)
    if len(names) < 2:
        raise FewfaceError("reference: a backbone cannot be trained on fewer than two people")
    return read_views(faces, rows, backbone, framing), people


def read_views(faces: Sequence[Path], rows: Ints, backbone: Backbone, framing: Framing) -> Pixels:
    pixels = np.empty((len(rows), backbone.side, backbone.side, 3), np.uint8)
    for index, crop in enumerate(read_crops(faces, rows)):
        pixels[index] = view(crop, backbone, framing)
    return pixels
