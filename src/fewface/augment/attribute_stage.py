"""The attribute_vectors stage: from face tables and a VAE to a direction for each attribute."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from fewface.arrays import Floats, Ints, Pixels
from fewface.augment.attributes import Attributes, Editor, labels_from_measures, measure
from fewface.augment.kinds import MEASURED
from fewface.augment.vae import learning_rows, load_vae
from fewface.errors import FewfaceError
from fewface.faces.face_table import read_crops
from fewface.photos.celeba import read_labels
from fewface.runtime.threads import batched
from fewface.tables import read_column


def learn_attributes(
    faces: Sequence[Path], vae: Path, labels: Path | None, device: str
) -> Attributes:
    """From CelebA's `labels`, or without them from what can be measured on the crops."""
    rows = learning_rows(faces)
    z = encode_rows(Editor(load_vae(vae, device)), faces, rows)
    if labels is None:
        measures = np.array([measure(crop) for crop in read_crops(faces, rows)])
        return Attributes.fit(MEASURED, z, labels_from_measures(measures))
    table = read_labels(labels)
    values = np.array([table.of(photo) for photo in read_column(faces, "photo")[rows]])
    if not values.any():
        raise FewfaceError(f"celeba: {labels} lists none of the photos beside it")
    return Attributes.fit(table.names, z, values)


def encode_rows(editor: Editor, faces: Sequence[Path], rows: Ints) -> Floats:
    pixels: Iterator[Pixels] = (crop.pixels for crop in read_crops(faces, rows))
    return np.vstack([editor.encode(np.stack(batch)) for batch in batched(pixels, 128)])
