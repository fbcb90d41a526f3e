"""Between bytes and floats."""

import numpy as np

from fewface.arrays import Floats, Pixels

LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def to_pixels(image: Floats) -> Pixels:
    return image.round().clip(0, 255).astype(np.uint8)
