"""Covered eyes and mouths for probes, on purpose unlike the covers that enrolment draws.

They go on the whole photo, before detection: angular, patterned, and in any colour.
"""

import cv2
import numpy as np
from numpy.random import Generator

from fewface.arrays import Floats, Pixels


def cover_eyes(photo: Pixels, landmarks: Floats, random: Generator) -> Pixels:
    """Two dark, tapering lenses with a glint, joined by a bar."""
    width, top, bottom = random.uniform((0.4, 0.2, 0.25), (0.48, 0.3, 0.4))
    lens = np.array([(-width, -top), (width, -top), (width * 0.7, bottom), (-width * 0.7, bottom)])
    bar = np.array([(-0.5, -top), (0.5, -top), (0.5, 0.08 - top), (-0.5, 0.08 - top)])
    paint = random.uniform(0, 55, 3) + _pattern(photo, random, 10) * 14
    return _draw(photo, landmarks, [lens - (0.5, 0), lens + (0.5, 0), bar], paint)


def cover_mouth(photo: Pixels, landmarks: Floats, random: Generator) -> Pixels:
    """A blotchy six-sided cloth, from the middle of the nose to below the chin."""
    width, top, bottom = random.uniform((0.95, 0.25, 1.75), (1.15, 0.45, 2.0))
    half = [(0, top), (width, top + 0.2), (width * 0.8, 1.4), (0.3, bottom)]
    outline = np.array([*half, *((-x, y) for x, y in reversed(half))])
    paint = random.uniform(30, 235) + random.uniform(-45, 45, 3) + _pattern(photo, random, 6) * 12
    return _draw(photo, landmarks, [outline], paint)


def _pattern(photo: Pixels, random: Generator, grain: int) -> Floats:
    height, width = photo.shape[:2]
    coarse = random.standard_normal((height // grain, width // grain))
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)[..., None]


def _draw(photo: Pixels, landmarks: Floats, shapes: list[Floats], paint: Floats) -> Pixels:
    """Shapes are measured from between the eyes, where the mouth is 1.1 down."""
    eyes, mouth = landmarks[:2].mean(0), landmarks[3:].mean(0)
    axes = np.stack([landmarks[1] - landmarks[0], (mouth - eyes) / 1.1])
    where = np.zeros(photo.shape[:2], np.uint8)
    for shape in shapes:
        cv2.fillPoly(where, [(eyes + shape @ axes).round().astype(np.int32)], 255, cv2.LINE_AA)
    alpha = where[..., None] / 255
    return (photo * (1 - alpha) + paint * alpha).clip(0, 255).astype(np.uint8)
