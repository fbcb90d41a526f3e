"""The train_vae and attribute_vectors stages: from face tables to what the edits need."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from fewface.arrays import Floats, Ints, Pixels
from fewface.augment.attributes import Attributes, Editor, labels_from_measures, measure
from fewface.augment.kinds import MEASURED
from fewface.augment.vae import SIDE, load_vae, shrink
from fewface.augment.vae_training import train_vae
from fewface.backbones.networks import early_layers
from fewface.backbones.training_loop import Run
from fewface.backbones.weights import Pinned
from fewface.config import TrainVae
from fewface.errors import FewfaceError
from fewface.faces.face_table import main_rows, read_crops
from fewface.files import atomic
from fewface.photos.celeba import read_labels
from fewface.runtime.threads import batched
from fewface.tables import read_column


def learn_vae(
    faces: Sequence[Path], backbone: Pinned, settings: TrainVae, run: Run, output: Path
) -> None:
    rows = _usable_rows(faces)
    small = np.empty((len(rows), SIDE, SIDE, 3), np.uint8)
    for index, crop in enumerate(read_crops(faces, rows)):
        small[index] = shrink(crop.pixels[None])[0]
    if settings.most_epochs:
        limit = math.ceil(settings.most_epochs * len(rows) / settings.batch_size)
        run = replace(run, steps=min(run.steps, limit))
    vae, losses = train_vae(small, early_layers(backbone.backbone, backbone.path), settings, run)
    with atomic(output) as partial:
        torch.save({"model": vae.cpu().state_dict(), "losses": losses}, partial)


def learn_attributes(
    faces: Sequence[Path], vae: Path, labels: Path | None, device: str
) -> Attributes:
    """From CelebA's `labels`, or without them from what can be measured on the crops."""
    rows = _usable_rows(faces)
    z = encode_rows(Editor(load_vae(vae, device)), faces, rows)
    if labels is None:
        measures = np.array([measure(crop) for crop in read_crops(faces, rows)])
        return Attributes.fit(MEASURED, z, labels_from_measures(measures))
    table = read_labels(labels)
    values = np.array([table.of(photo) for photo in read_column(faces, "photo")[rows]])
    if not values.any():
        raise FewfaceError(f"celeba: {labels} lists none of the photos beside it")
    return Attributes.fit(table.names, z, values)


def encode_rows(editor: Editor, faces: Sequence[Path], rows: Ints) -> Floats:
    pixels: Iterator[Pixels] = (crop.pixels for crop in read_crops(faces, rows))
    return np.vstack([editor.encode(np.stack(batch)) for batch in batched(pixels, 128)])


def _usable_rows(faces: Sequence[Path]) -> Ints:
    rows = main_rows(faces)
    if len(rows) < 2:
        raise FewfaceError("the photos that the VAE learns from show fewer than two faces")
    return rows
