"""From a detection to the upright crop that every later stage works on."""

from typing import NamedTuple

import cv2
import numpy as np

from fewface.arrays import Floats, Pixels
from fewface.faces.mtcnn import Detection
from fewface.faces.pyramid import Pyramid

SIDE = 160
# What a crop spans across and down, in face sizes (the square root of the box's area). FaceNet
# was trained on detector boxes with a margin, squeezed into a square.
SPAN = np.array([1.11, 1.38])
MIRRORED_LANDMARKS = [1, 0, 2, 4, 3]


class Crop(NamedTuple):
    pixels: Pixels  # [SIDE, SIDE, 3]
    landmarks: Floats  # [5, 2]

    def mirrored(self) -> "Crop":
        landmarks = self.landmarks[MIRRORED_LANDMARKS] * (-1, 1) + (SIDE, 0)
        return Crop(cv2.flip(self.pixels, 1), landmarks)


def align(photo: Pyramid, face: Detection, margin: float = 1) -> Crop:
    """`margin` widens the crop, for backbones that look at more than FaceNet does."""
    across = face.landmarks[[1, 4]].sum(0) - face.landmarks[[0, 3]].sum(0)
    down = face.landmarks[[3, 4]].sum(0) - face.landmarks[[0, 1]].sum(0)
    # In profile the eyes nearly coincide, and then the line from eyes to mouth decides.
    roll = np.arctan2(across[1] - down[0], across[0] + down[1])
    linear = rotation(roll) * face.size * SPAN * margin / SIDE
    origin = face.centre - linear @ (SIDE / 2, SIDE / 2)
    pixels = photo.patch(np.column_stack([linear, origin]), SIDE)
    return Crop(pixels, np.linalg.solve(linear, (face.landmarks - origin).T).T.astype(np.float32))


def zoomed(crop: Crop, linear: Floats, side: int = SIDE) -> Pixels:
    """The crop again, with each step from its centre taken through `linear` (2×2)."""
    origin = SIDE / 2 - linear @ (side / 2, side / 2)
    return Pyramid(crop.pixels).patch(np.column_stack([linear, origin]), side)


def fitted(crop: Crop, template: Floats, side: int) -> Pixels:
    """The crop unsqueezed, then turned, scaled and moved to put its landmarks on `template`."""
    # As complex numbers, a similarity transform is a straight-line fit.
    source, target = template @ (1, 1j), (crop.landmarks * SPAN) @ (1, 1j)
    centred = source - source.mean()
    turn = (target * centred.conj()).sum() / (abs(centred) ** 2).sum()
    shift = target.mean() - turn * source.mean()
    matrix = [[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]]
    return Pyramid(crop.pixels).patch(np.array(matrix) / SPAN[:, None], side)


def rotation(angle: float) -> Floats:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def prominence(face: Detection, width: float, height: float) -> float:
    """How much a face looks like the subject of its photo: large, central and clearly a face."""
    off_centre = face.centre / (width, height) - 0.5
    return float(face.size * np.exp(-(off_centre**2).sum() / (2 * 0.25**2)) * face.confidence)
