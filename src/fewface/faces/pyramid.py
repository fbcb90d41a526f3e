"""Cutting patches of any size out of a photo without aliasing."""

import math

import cv2
import numpy as np

from fewface.arrays import Floats, Pixels

cv2.setNumThreads(1)  # photos are spread over threads already


class Pyramid:
    """A photo and its halvings, made when first needed. Pixel (0, 0) spans 0 to 1."""

    def __init__(self, pixels: Pixels) -> None:
        self.height, self.width = pixels.shape[:2]
        self._levels = [pixels]

    def resized(self, width: int, height: int) -> Pixels:
        level = self._level(min(self.width / width, self.height / height))
        return cv2.resize(level, (width, height), interpolation=cv2.INTER_LINEAR)

    def patch(self, to_photo: Floats, side: int, on_black: bool = False) -> Pixels:
        """The square patch whose point p shows the photo at `to_photo` (2×3) times [p, 1].
        Beyond the frame it repeats the edge, unless it is `on_black`."""
        (a, b, x), (c, d, y) = to_photo.tolist()
        level = self._level(math.sqrt(abs(a * d - b * c)))
        across, down = level.shape[1] / self.width, level.shape[0] / self.height
        # OpenCV counts from the centres of pixels.
        matrix = [
            [a * across, b * across, (x + (a + b) / 2) * across - 0.5],
            [c * down, d * down, (y + (c + d) / 2) * down - 0.5],
        ]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        border = cv2.BORDER_CONSTANT if on_black else cv2.BORDER_REPLICATE
        return cv2.warpAffine(level, np.array(matrix), (side, side), flags=flags, borderMode=border)

    def _level(self, step: float) -> Pixels:
        """The level from which bilinear sampling, `step` photo pixels apart, skips little."""
        index = max(0, math.floor(math.log2(max(step, 1e-6)) + 0.3))
        while len(self._levels) <= index:
            last = self._levels[-1]
            half = (max(1, last.shape[1] // 2), max(1, last.shape[0] // 2))
            self._levels.append(cv2.resize(last, half, interpolation=cv2.INTER_LINEAR))
        return self._levels[index]


def rotation(angle: float) -> Floats:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
