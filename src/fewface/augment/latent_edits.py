"""The variants that come from moving through the VAE's latent space."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator

from fewface.arrays import Floats
from fewface.augment.attribute_stage import encode_rows
from fewface.augment.attributes import Attributes, Editor
from fewface.augment.kinds import MEASURED
from fewface.augment.settings import Generate
from fewface.augment.vae import load_vae
from fewface.augment.variant import Maker, Variant
from fewface.backbones.embedding_table import Embedded
from fewface.faces.align import Crop
from fewface.records import load_record

BOUNDARY_RIVALS = 3
BOUNDARY_STEPS = (0.15, 0.3, 0.45, 0.6)  # of the way to the other person


def latent_makers(
    vae: Path,
    attributes: Path,
    *,
    reference_faces: Sequence[Path],
    reference_embeddings: Sequence[Path],
    settings: Generate,
    device: str,
) -> dict[str, Maker]:
    editor, known = Editor(load_vae(vae, device)), load_record(attributes, Attributes)
    is_measured = set(known.names) <= set(MEASURED)
    wanted = settings.measured_attributes if is_measured else settings.celeba_attributes
    known = known if wanted == ("all",) else known.only(wanted)
    makers: dict[str, Maker] = {
        kind: partial(_attribute_edits, editor, known, settings, kind)
        for kind in ("residual", "whole")
        if kind in settings.kinds
    }
    if "boundary" in settings.kinds:
        others = Embedded.load(reference_faces, reference_embeddings)
        first = np.nonzero(others.ordinals() == 0)[0]
        first = first[np.argsort(others.rows[first])]
        latents = encode_rows(editor, reference_faces, others.rows[first])
        makers["boundary"] = partial(_boundary_edits, editor, others.vectors[first], latents)
    torch.set_num_threads(1)  # faces are spread over threads already
    return makers


def _attribute_edits(
    editor: Editor,
    attributes: Attributes,
    settings: Generate,
    kind: str,
    crop: Crop,
    _vector: Floats,
    _random: Generator,
) -> list[Variant]:
    (z,) = editor.encode(crop.pixels[None])
    found = zip(attributes.names, attributes.directions, attributes.present(z), strict=True)
    moves = [
        (name, -strength if present else strength, direction)
        for name, direction, present in found
        if not present or settings.when_present == "remove"
        for strength in settings.strengths
    ]
    if not moves:
        return []
    moved = np.array([z + strength * direction for _, strength, direction in moves])
    pictures = editor.whole(moved) if kind == "whole" else editor.residual(crop.pixels, z, moved)
    return [
        Variant(name, strength, crop._replace(pixels=picture))
        for (name, strength, _), picture in zip(moves, pictures, strict=True)
    ]


def _boundary_edits(
    editor: Editor, vectors: Floats, latents: Floats, crop: Crop, vector: Floats, _: Generator
) -> list[Variant]:
    """Residual edits towards the reference people whom the face is likeliest to be taken for."""
    (z,) = editor.encode(crop.pixels[None])
    rivals = latents[np.argsort(-(vectors @ vector))[:BOUNDARY_RIVALS]]
    moves = [(rank, step) for rank in range(len(rivals)) for step in BOUNDARY_STEPS]
    moved = np.array([z + step * (rivals[rank] - z) for rank, step in moves])
    return [
        Variant(f"towards rival {rank + 1}", step, crop._replace(pixels=picture))
        for (rank, step), picture in zip(moves, editor.residual(crop.pixels, z, moved), strict=True)
    ]
