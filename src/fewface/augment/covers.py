"""Sunglasses and masks, drawn where the landmarks say."""

from functools import partial

import cv2
import numpy as np
from numpy.random import Generator

from fewface.arrays import Floats, Pixels
from fewface.augment.classical import Edit
from fewface.augment.pixels import to_pixels
from fewface.faces.align import SIDE, Crop

ROWS = np.arange(SIDE, dtype=np.float32)[:, None, None]
COLUMNS = ROWS.transpose(1, 0, 2)


def sunglasses(crop: Crop, random: Generator, tint: tuple[int, int, int], opacity: float) -> Crop:
    eyes = crop.landmarks[:2]
    apart = max(float(eyes[1, 0] - eyes[0, 0]), 40)
    reach = apart * random.uniform((0.41, 0.24), (0.47, 0.3))
    angles = np.linspace(0, 2 * np.pi, 40)
    circle = np.stack([np.cos(angles), np.sin(angles)], 1)
    outline = np.sign(circle) * np.abs(circle) ** random.uniform(0.55, 0.9) * reach
    lenses, frame = _blank(), _blank()
    for eye, outwards in zip(eyes, (-1, 1), strict=True):
        centre = eye + (outwards * apart * 0.02, reach[1] * 0.15)
        cv2.fillPoly(lenses, [_points(centre + outline)], 255)
        hinge = centre + (outwards * reach[0], -reach[1] * 0.45)
        arm = np.array([hinge, hinge + (outwards * apart * 0.2, 1)])
        cv2.polylines(frame, [_points(centre + outline), _points(arm)], False, 255, 3)
    bridge = eyes.mean(0) + np.array([(-0.12, -0.07), (0.12, -0.07)]) * apart
    cv2.polylines(frame, [_points(bridge)], False, 255, 4)
    glass = np.array(tint) * (1 + 0.4 * (ROWS - eyes[:, 1].mean()) / reach[1]).clip(0.4, 1.6)
    tinted = _paint(crop.pixels, lenses, glass, opacity)
    return crop._replace(pixels=_paint(tinted, frame, np.full(3, random.uniform(15, 45)), 1))


def mask(crop: Crop, random: Generator, cloth: tuple[int, int, int]) -> Crop:
    eyes, nose, mouth = crop.landmarks[:2].mean(0), crop.landmarks[2], crop.landmarks[3:].mean(0)
    drop = max(float(mouth[1] - eyes[1]), 25)
    # The outline of the head stays put as the face turns within it.
    middle = 0.7 * SIDE / 2 + 0.3 * mouth[0]
    half_width, top = drop * random.uniform(1.2, 1.4), eyes[1] + drop * random.uniform(0.12, 0.3)
    angles = np.linspace(0, np.pi, 20)
    cheek, chin = top + 0.22 * drop, mouth[1] + drop * random.uniform(0.72, 0.85)
    jaw = np.stack(
        [middle + half_width * np.cos(angles), abs(np.sin(angles)) ** 0.8 * (chin - cheek)], 1
    )
    ridge = (eyes[0] + nose[0]) / 2 + np.array([-0.5, -0.12, 0.12, 0.5]) * drop
    edge = np.stack([ridge, top + np.array([0.15, 0, 0, 0.15]) * drop], 1)
    shape = _blank()
    cv2.fillPoly(shape, [_points(np.vstack([jaw + (0, cheek), edge]))], 255)
    sideways = ((COLUMNS - nose[0]) / half_width) ** 2
    pleats = np.sin((ROWS + 10 * sideways) / random.uniform(2, 3.5)) * random.uniform(0, 0.05)
    shade = 1 - 0.25 * sideways - 0.2 * ((ROWS - nose[1]) / drop / 1.3) ** 2 + pleats
    return crop._replace(pixels=_paint(crop.pixels, shape, np.array(cloth) * shade, 1))


def _blank() -> Pixels:
    return np.zeros((SIDE, SIDE), np.uint8)


def _points(points: Floats) -> Floats:
    return points.round().astype(np.int32)


def _paint(pixels: Pixels, where: Pixels, paint: Floats, opacity: float) -> Pixels:
    alpha = cv2.GaussianBlur(where, (0, 0), 1)[..., None] * np.float32(opacity / 255)
    return to_pixels(pixels + alpha * (paint.astype(np.float32) - pixels))


EYES: dict[str, Edit] = {
    "black sunglasses": partial(sunglasses, tint=(16, 16, 20), opacity=0.98),
    "brown sunglasses": partial(sunglasses, tint=(50, 34, 26), opacity=0.88),
    "mirrored sunglasses": partial(sunglasses, tint=(60, 78, 100), opacity=1),
}
MOUTH: dict[str, Edit] = {
    "blue mask": partial(mask, cloth=(150, 195, 225)),
    "white mask": partial(mask, cloth=(232, 232, 235)),
    "black mask": partial(mask, cloth=(34, 34, 40)),
}
