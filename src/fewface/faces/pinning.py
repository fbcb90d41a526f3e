"""The detector stage: from a file to weights that are pinned and known to run."""

from pathlib import Path

import numpy as np

from fewface.faces.pyramid import Pyramid
from fewface.faces.registry import DETECTORS
from fewface.faces.weights import PinnedDetector
from fewface.runtime.network import Hardware
from fewface.runtime.weights import kept_on_trial, origin_of


def pin_detector(name: str, file: Path | None, hardware: Hardware) -> PinnedDetector:
    if file is None:
        return PinnedDetector(name)
    with kept_on_trial(file, name) as checksum:
        pinned = PinnedDetector(name, checksum, origin_of(file, DETECTORS[name].download))
        pinned.load(hardware).detect([Pyramid(np.zeros((64, 96, 3), np.uint8))], [32])
    return pinned
