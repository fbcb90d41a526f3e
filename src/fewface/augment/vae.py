"""The VAE of Wei and Mahmood: four halvings down to a latent vector, and four doublings back."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fewface.arrays import Ints, Pixels
from fewface.errors import FewfaceError
from fewface.faces.face_table import main_rows

SIDE = 64
CHANNELS = (32, 64, 128, 256)
SMALLEST = SIDE >> len(CHANNELS)


class DoublingConv(nn.Conv2d):
    """Nearest-neighbour doubling and then a 3×3 convolution, as one transposed convolution.

    The result is the same, for less than half the arithmetic and no doubled tensor in between.
    """

    def __init__(self, inputs: int, outputs: int, bias: bool) -> None:
        super().__init__(inputs, outputs, 3, padding=1, bias=bias)

    def forward(self, x: Tensor) -> Tensor:
        padded = functional.pad(self.weight.flip(2, 3).transpose(0, 1), (1, 1, 1, 1))
        rows = padded[:, :, 1:] + padded[:, :, :-1]
        kernel = rows[..., 1:] + rows[..., :-1]  # [inputs, outputs, 4, 4]
        return functional.conv_transpose2d(x, kernel, self.bias, stride=2, padding=1)


def _normalised(conv: nn.Conv2d) -> nn.Sequential:
    return nn.Sequential(conv, nn.BatchNorm2d(conv.out_channels), nn.LeakyReLU(0.1, inplace=True))


class Vae(nn.Module):
    """Images are [batch, 3, SIDE, SIDE], from -1 to 1."""

    def __init__(self, latent: int) -> None:
        super().__init__()
        flat = CHANNELS[-1] * SMALLEST**2
        down = [nn.Conv2d(a, b, 4, 2, 1, bias=False) for a, b in pairwise((3, *CHANNELS))]
        up = [DoublingConv(a, b, bias=False) for a, b in pairwise(reversed(CHANNELS))]
        self.encoder = nn.Sequential(*map(_normalised, down))
        self.to_latent = nn.Linear(flat, 2 * latent)
        self.from_latent = nn.Sequential(nn.Linear(latent, flat), nn.LeakyReLU(0.1))
        self.decoder = nn.Sequential(*map(_normalised, up), DoublingConv(CHANNELS[0], 3, bias=True))

    def encode(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and log variance of z, each [batch, latent]."""
        features = self.encoder(images).permute(0, 2, 3, 1).flatten(1)
        mean, log_variance = self.to_latent(features).float().chunk(2, dim=1)
        return mean, log_variance

    def decode(self, z: Tensor) -> Tensor:
        features = self.from_latent(z).view(-1, SMALLEST, SMALLEST, CHANNELS[-1])
        return self.decoder(features.permute(0, 3, 1, 2))


def load_vae(path: Path, device: str) -> Vae:
    state = torch.load(path, map_location=device, weights_only=True)["model"]
    vae = Vae(len(state["to_latent.bias"]) // 2)
    vae.load_state_dict(state)
    return vae.to(device).eval().requires_grad_(False)


def shrink(crops: Pixels, side: int = SIDE) -> Pixels:
    return np.stack(
        [cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA) for crop in crops]
    )


def learning_rows(faces: Sequence[Path]) -> Ints:
    rows = main_rows(faces)
    if len(rows) < 2:
        raise FewfaceError("the photos that the VAE learns from show fewer than two faces")
    return rows
