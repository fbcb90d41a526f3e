"""Crops in, unit vectors out, from one backbone or several."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from fewface.arrays import Floats, Pixels, unit
from fewface.backbones.registry import Backbone, framing_for
from fewface.backbones.weights import Pinned
from fewface.faces.align import SIDE, Crop, fitted, zoomed
from fewface.faces.framing import Framing
from fewface.faces.pyramid import Pyramid
from fewface.runtime.network import Blueprint, Hardware
from fewface.runtime.threads import batched

if TYPE_CHECKING:
    from torch import nn

BATCH = {"cpu": 16, "cuda": 128}


def view(crop: Crop, backbone: Backbone, framing: Framing) -> Pixels:
    """A crop that was cut with `framing`, as this backbone was trained to see faces."""
    if framing.by_landmarks:
        pixels = Pyramid(crop.pixels).resized(backbone.side, backbone.side)
    elif backbone.template:
        pixels = fitted(crop, np.array(backbone.template), backbone.side)
    elif (backbone.side, backbone.margin) == (SIDE, framing.margin):
        pixels = crop.pixels
    else:
        step = SIDE / backbone.side * backbone.margin / framing.margin
        pixels = zoomed(crop, step * np.eye(2), backbone.side)
    return pixels[..., ::-1] if backbone.bgr else pixels


def blueprint(pinned: Pinned) -> Blueprint:
    backbone = pinned.backbone
    return Blueprint(
        f"{backbone.architecture}-{pinned.sha256}",
        pinned.path if backbone.architecture == "onnx" else partial(_build, pinned),
        backbone.side,
        backbone.mean,
        backbone.spread,
    )


def _build(pinned: Pinned) -> "nn.Module":
    from fewface.backbones.networks import build

    return build(pinned.backbone, pinned.path)


class Embedder:
    """Each backbone gives a unit vector, and they stand side by side."""

    def __init__(self, backbones: Sequence[Pinned], hardware: Hardware) -> None:
        self._backbones = [pinned.backbone for pinned in backbones]
        self._networks = [hardware.load(blueprint(pinned)) for pinned in backbones]
        self.framing, self.batch = framing_for(self._backbones), BATCH[hardware.device]

    def __call__(self, crops: Sequence[Crop]) -> Floats:
        return np.hstack(self._parts(crops))

    def with_mirror(self, crops: Sequence[Crop], vectors: Floats) -> Floats:
        """The crops' `vectors`, with those of their mirror images averaged in."""
        mirrored = self._parts([crop.mirrored() for crop in crops])
        plain = np.hsplit(vectors, np.cumsum([part.shape[1] for part in mirrored])[:-1])
        return np.hstack([unit(a + b) for a, b in zip(plain, mirrored, strict=True)])

    def _parts(self, crops: Sequence[Crop]) -> list[Floats]:
        parts = []
        for backbone, network in zip(self._backbones, self._networks, strict=True):
            views = batched((view(crop, backbone, self.framing) for crop in crops), self.batch)
            vectors = np.vstack([network(np.stack(batch))[0] for batch in views])
            parts.append(unit(vectors.reshape(len(crops), -1)))
        return parts


def distances(first: Floats, second: Floats, backbones: Sequence[Pinned]) -> Floats:
    """L2 distances as the first backbone sees them."""
    lead = backbones[0]
    apart = first[..., : lead.width].astype(np.float32) - second[..., : lead.width]
    return np.linalg.norm(apart, axis=-1)
