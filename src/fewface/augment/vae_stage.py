"""The train_vae stage: from face tables to a checkpoint."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import nn

from fewface.augment.settings import TrainVae
from fewface.augment.vae import SIDE, learning_rows, shrink
from fewface.augment.vae_training import train_vae
from fewface.backbones.early_layers import early_layers
from fewface.backbones.weights import Pinned
from fewface.faces.face_table import read_crops
from fewface.files import atomic
from fewface.runtime.training_loop import Run, as_images


def learn_vae(
    faces: Sequence[Path], output: Path, *, backbone: Pinned, settings: TrainVae, run: Run
) -> None:
    rows = learning_rows(faces)
    small = np.empty((len(rows), SIDE, SIDE, 3), np.uint8)
    for index, crop in enumerate(read_crops(faces, rows)):
        small[index] = shrink(crop.pixels[None])[0]
    if settings.most_epochs:
        limit = math.ceil(settings.most_epochs * len(rows) / settings.batch_size)
        run = replace(run, steps=min(run.steps, limit))
    layers: nn.Module = nn.Identity()
    if settings.perceptual_weight:
        sample = as_images(torch.from_numpy(small[:: len(small) // 64 + 1]))
        layers = early_layers(backbone.backbone, backbone.path, sample)
    vae, losses = train_vae(small, layers, settings, run)
    with atomic(output) as partial:
        torch.save({"model": vae.cpu().state_dict(), "losses": losses}, partial)
