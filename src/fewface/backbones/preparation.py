"""The backbone stage: from a file or from training, to weights that are pinned and known to run."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import nn

from fewface.arrays import Ints, Pixels
from fewface.backbones.embedder import Embedder, view
from fewface.backbones.networks import build
from fewface.backbones.registry import Backbone
from fewface.backbones.training import Trained, train_network
from fewface.backbones.training_loop import Run
from fewface.backbones.triplet import tune_backbone
from fewface.backbones.weights import Pinned, pin
from fewface.errors import FewfaceError, UsageError
from fewface.faces.align import SIDE, Crop
from fewface.faces.face_table import main_rows, read_crops
from fewface.files import sha256
from fewface.runtime.network import Hardware
from fewface.settings import TrainBackbone, Triplet
from fewface.tables import read_column


def from_file(backbone: Backbone, file: Path, origin: str, hardware: Hardware) -> Pinned:
    was_kept = Pinned(backbone, sha256(file), origin).path.exists()
    pinned = pin(backbone, file, origin)
    landmarks = np.array([(55, 65), (105, 65), (80, 90), (60, 112), (100, 112)], np.float32)
    noise = np.random.default_rng(0).integers(256, size=(SIDE, SIDE, 3), dtype=np.uint8)
    try:
        (vector,) = Embedder([pinned], hardware)([Crop(noise, landmarks)])
    except UsageError as error:
        if not was_kept:  # else it is some other backbone's
            pinned.path.unlink()
        raise UsageError(f"{error}: {file}") from error
    return replace(pinned, width=len(vector))


def from_scratch(
    backbone: Backbone, faces: Sequence[Path], margin: float, settings: TrainBackbone, run: Run
) -> tuple[Trained, str]:
    pixels, people = labelled_views(faces, backbone, margin)
    return (
        train_network(backbone, pixels, people, settings, run),
        f"trained from scratch on {len(pixels)} photos of {people.max() + 1} reference people",
    )


def with_triplets(
    start: Pinned, faces: Sequence[Path], margin: float, settings: Triplet, run: Run
) -> tuple[nn.Module, str]:
    network = build(start.backbone, start.path)
    tune_backbone(network, *labelled_views(faces, start.backbone, margin), settings, run)
    return network, f"{start.origin}, then {run.steps} triplet steps on the reference people"


def from_network(backbone: Backbone, network: nn.Module, origin: str, hardware: Hardware) -> Pinned:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "weights.pt")
        torch.save(network.cpu().state_dict(), file)
        return from_file(backbone, file, origin, hardware)


def labelled_views(faces: Sequence[Path], backbone: Backbone, margin: float) -> tuple[Pixels, Ints]:
    rows = main_rows(faces)
    names, people = np.unique(read_column(faces, "name")[rows], return_inverse=True)
    if len(names) < 2:
        raise FewfaceError("reference: a backbone cannot be trained on fewer than two people")
    return read_views(faces, rows, backbone, margin), people


def read_views(faces: Sequence[Path], rows: Ints, backbone: Backbone, margin: float) -> Pixels:
    pixels = np.empty((len(rows), backbone.side, backbone.side, 3), np.uint8)
    for index, crop in enumerate(read_crops(faces, rows)):
        pixels[index] = view(crop, backbone, margin)
    return pixels
