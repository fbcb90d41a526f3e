"""What a detector finds, and what every detector can be asked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import cv2
import numpy as np

from fewface.arrays import Floats, Ints
from fewface.faces.pyramid import Pyramid

MIRRORED_LANDMARKS = [1, 0, 2, 4, 3]


@dataclass(frozen=True)
class Detection:
    box: Floats  # x1, y1, x2, y2
    landmarks: Floats  # [5, 2]: eyes, nose, mouth corners; left in the picture first
    confidence: float
    is_steady: bool = False  # seen more surely than a face that is upside down would be

    @property
    def centre(self) -> Floats:
        return (self.box[:2] + self.box[2:]) / 2

    @property
    def size(self) -> float:
        return float(np.sqrt(np.abs(self.box[2:] - self.box[:2]).prod()))

    @property
    def roll(self) -> float:
        across = self.landmarks[[1, 4]].sum(0) - self.landmarks[[0, 3]].sum(0)
        down = self.landmarks[[3, 4]].sum(0) - self.landmarks[[0, 1]].sum(0)
        # In profile the eyes nearly coincide, and then the line from eyes to mouth decides.
        return np.arctan2(across[1] - down[0], across[0] + down[1])

    @property
    def is_upright(self) -> bool:
        return bool(abs(self.roll) < np.pi / 4)

    def scaled(self, factor: float) -> "Detection":
        return replace(self, box=self.box * factor, landmarks=self.landmarks * factor)


class Detector(Protocol):
    def detect(self, photos: Sequence[Pyramid], smallest: Sequence[float]) -> list[list[Detection]]:
        """The faces in each photo, looking for those down to `smallest` pixels across."""

    def confirm(self, photo: Pyramid, faces: Sequence[Detection]) -> list[Detection]:
        """A close look: which of these are faces, and exactly where."""


def suppress(boxes: Floats, scores: Floats, threshold: float, overlap: float) -> Ints:
    """The boxes above `threshold` that overlap no better one, best first."""
    rectangles = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
    kept = cv2.dnn.NMSBoxes(rectangles.tolist(), scores.tolist(), threshold, overlap)
    return np.array(kept, int)
