"""Test photos, all made from the sample."""

import io
import shutil

import numpy as np
import pyarrow
from PIL import Image
from pyarrow import parquet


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


def fairface_parquet(images, ages):
    """A file with the schema of FairFace's download."""
    columns = {
        "image": [{"bytes": image, "path": None} for image in images],
        "age": ages,
        "gender": [0] * len(ages),
        "race": [0] * len(ages),
    }
    buffer = io.BytesIO()
    parquet.write_table(pyarrow.table(columns), buffer, row_group_size=100)
    return buffer.getvalue()
