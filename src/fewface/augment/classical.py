"""Edits that need no model: the paper's four, and the ways in which cameras differ."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from numpy.random import Generator

from fewface.arrays import Floats
from fewface.augment.pixels import LUMA, to_pixels
from fewface.faces.align import SIDE, Crop, zoomed
from fewface.faces.pyramid import Pyramid, rotation

Edit = Callable[[Crop, Generator], Crop]


def flip(crop: Crop, _: Generator) -> Crop:
    return crop.mirrored()


def noise(crop: Crop, random: Generator) -> Crop:
    grain = random.standard_normal(crop.pixels.shape, np.float32) * random.uniform(5, 10)
    return crop._replace(pixels=to_pixels(crop.pixels + grain))


def rotate(crop: Crop, random: Generator) -> Crop:
    angle = np.radians(random.choice([-1, 1]) * random.uniform(5, 12))
    return crop._replace(pixels=zoomed(crop, rotation(angle) * crop.span / crop.span[:, None]))


def colour(crop: Crop, random: Generator) -> Crop:
    brightness, contrast, saturation = random.uniform((0.75, 0.75, 0.5), (1.25, 1.25, 1.3))
    mixing = (saturation * np.eye(3) + (1 - saturation) * LUMA) * contrast
    offset = np.full(3, (1 - contrast) * crop.pixels.mean())
    gain = brightness * random.uniform(0.94, 1.06, (3, 1))
    return crop._replace(pixels=cv2.transform(crop.pixels, gain * np.c_[mixing, offset]))


def reframe(crop: Crop, _: Generator, zoom: float, down: float = 0) -> Crop:
    """The crop that a slightly different box would have given."""
    origin = np.array([0, down]) + SIDE / 2 * (1 - zoom)
    pixels = Pyramid(crop.pixels).patch(np.column_stack([zoom * np.eye(2), origin]), SIDE)
    return Crop(pixels, (crop.landmarks - origin) / zoom, crop.span)


def blur(crop: Crop, random: Generator) -> Crop:
    return crop._replace(pixels=cv2.GaussianBlur(crop.pixels, (0, 0), random.uniform(1.5, 2.5)))


def low_resolution(crop: Crop, random: Generator) -> Crop:
    side = int(random.integers(36, 56))
    small = cv2.resize(crop.pixels, (side, side), interpolation=cv2.INTER_AREA)
    return crop._replace(pixels=cv2.resize(small, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC))


def grey(crop: Crop, _: Generator) -> Crop:
    return crop._replace(pixels=cv2.transform(crop.pixels, np.tile(LUMA, (3, 1))))


def turn(crop: Crop, random: Generator) -> Crop:
    return _swing(crop, random.choice([-1, 1]) * random.uniform(7, 12), 0)


def look_up(crop: Crop, random: Generator) -> Crop:
    return _swing(crop, 0, -random.uniform(5, 9))


def look_down(crop: Crop, random: Generator) -> Crop:
    return _swing(crop, 0, random.uniform(5, 9))


def _swing(crop: Crop, across: float, down: float) -> Crop:
    """Move the head as a dome would: the nose most, and the outline not at all."""

    def height(points: Floats) -> Floats:
        from_nose = ((points - crop.landmarks[2]) ** 2).sum(-1, keepdims=True)
        return 0.75 * np.exp(-from_nose / (2 * 48**2)) + 0.25 * np.exp(-from_nose / (2 * 14**2))

    grid = np.moveaxis(np.indices((SIDE, SIDE), np.float32)[::-1], 0, -1)
    source = (grid - height(grid) * (across, down)).astype(np.float32)
    pixels = cv2.remap(
        crop.pixels, source[..., 0], source[..., 1], cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
    )
    return Crop(pixels, crop.landmarks + height(crop.landmarks) * (across, down), crop.span)


CLASSICAL: dict[str, Edit] = {"flip": flip, "noise": noise, "rotation": rotate, "colour": colour}
FRAMING: dict[str, Edit] = {
    "closer": partial(reframe, zoom=0.95),
    "further": partial(reframe, zoom=1.05),
    "higher": partial(reframe, zoom=0.98, down=-5),
    "lower": partial(reframe, zoom=0.98, down=5),
}
CAMERA: dict[str, Edit] = {"blur": blur, "low resolution": low_resolution, "grey": grey}
POSE: dict[str, Edit] = {"turn": turn, "look up": look_up, "look down": look_down}
