"""The backbone stage: from a file to weights that are pinned and known to run."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from fewface.backbones.embedder import blueprint
from fewface.backbones.registry import Backbone
from fewface.backbones.weights import Pinned
from fewface.errors import UsageError
from fewface.runtime.network import Hardware
from fewface.runtime.weights import kept_on_trial


def from_file(backbone: Backbone, file: Path, origin: str, hardware: Hardware) -> Pinned:
    with kept_on_trial(file, backbone.name) as checksum:
        return tried(Pinned(backbone, checksum, origin), hardware)


def tried(pinned: Pinned, hardware: Hardware) -> Pinned:
    """With the width of the embedding that it gives."""
    blank = np.zeros((1, pinned.backbone.side, pinned.backbone.side, 3), np.uint8)
    embedding, *others = hardware.load(blueprint(pinned))(blank)
    if len(others) > 2:  # some backbones also give their embedding's length, or a quality
        raise UsageError("weights: the file has the outputs of a detector, not of a backbone")
    return replace(pinned, width=embedding.size)
