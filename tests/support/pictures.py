"""Test photos, all made from the sample."""

import shutil

import numpy as np
from PIL import Image


def portrait(path, scale=2, border=40):
    """A sample photo in colour, with some room around the face."""
    grey = Image.open(path)
    grey = grey.resize((grey.width * scale, grey.height * scale), Image.Resampling.BICUBIC)
    padded = np.pad(np.asarray(grey), border, constant_values=70)
    return Image.fromarray((padded[..., None] * (1, 0.9, 0.82)).astype(np.uint8))


def side_by_side(*paths):
    return Image.fromarray(np.hstack([portrait(path) for path in paths]))


def save(image, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)
    return path


def copy(source, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, path)
    return path
