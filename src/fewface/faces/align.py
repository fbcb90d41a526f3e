"""From a detection to the upright crop that every later stage works on."""

from typing import NamedTuple

import cv2
import numpy as np

from fewface.arrays import Floats, Pixels
from fewface.faces.detection import MIRRORED_LANDMARKS, Detection
from fewface.faces.framing import ARCFACE_SIDE, ARCFACE_TEMPLATE, Framing
from fewface.faces.pyramid import Pyramid, rotation

SIDE = 160
# What a box's crop spans across and down, in face sizes (the square root of the box's area).
# FaceNet was trained on detector boxes with a margin, squeezed into a square.
SPAN = np.array([1.11, 1.38])
TEMPLATE = np.array(ARCFACE_TEMPLATE) * SIDE / ARCFACE_SIDE


class Crop(NamedTuple):
    pixels: Pixels  # [SIDE, SIDE, 3]
    landmarks: Floats  # [5, 2]
    span: Floats = SPAN  # in proportion to the true width and height of what it shows

    def mirrored(self) -> "Crop":
        landmarks = self.landmarks[MIRRORED_LANDMARKS] * (-1, 1) + (SIDE, 0)
        return Crop(cv2.flip(self.pixels, 1), landmarks, self.span)


def align(photo: Pyramid, face: Detection, framing: Framing) -> Crop:
    if framing.by_landmarks:
        # Fitted this way round, as in ArcFace's training. The other way shrinks a profile.
        to_crop = _similarity(face.landmarks, TEMPLATE)
        to_photo, span = cv2.invertAffineTransform(to_crop), np.ones(2)
    else:
        linear, span = rotation(face.roll) * face.size * SPAN * framing.margin / SIDE, SPAN
        to_photo = np.column_stack([linear, face.centre - linear @ (SIDE / 2, SIDE / 2)])
    # ArcFace was trained with black beyond the frame.
    pixels = photo.patch(to_photo, SIDE, on_black=framing.by_landmarks)
    landmarks = np.linalg.solve(to_photo[:, :2], (face.landmarks - to_photo[:, 2]).T).T
    return Crop(pixels, landmarks.astype(np.float32), span)


def zoomed(crop: Crop, linear: Floats, side: int = SIDE) -> Pixels:
    """The crop again, with each step from its centre taken through `linear` (2×2)."""
    origin = SIDE / 2 - linear @ (side / 2, side / 2)
    return Pyramid(crop.pixels).patch(np.column_stack([linear, origin]), side)


def fitted(crop: Crop, template: Floats, side: int) -> Pixels:
    """The crop unsqueezed, then turned, scaled and moved to put its landmarks on `template`."""
    to_crop = _similarity(template, crop.landmarks * crop.span) / crop.span[:, None]
    return Pyramid(crop.pixels).patch(to_crop, side)


def _similarity(points: Floats, onto: Floats) -> Floats:
    """The 2×3 transform that takes some points onto others, with the least squared error."""
    # As complex numbers, it is a straight-line fit.
    source, target = points @ (1, 1j), onto @ (1, 1j)
    centred = source - source.mean()
    turn = (target * centred.conj()).sum() / (abs(centred) ** 2).sum()
    shift = target.mean() - turn * source.mean()
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def prominence(face: Detection, width: float, height: float) -> float:
    """How much a face looks like the subject of its photo: large, central and clearly a face."""
    off_centre = face.centre / (width, height) - 0.5
    return float(face.size * np.exp(-(off_centre**2).sum() / (2 * 0.25**2)) * face.confidence)
