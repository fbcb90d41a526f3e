"""The generate stage: variants of each face, embedded as they are made.

Only embeddings and thumbnails are kept: the paper's 400 variants a face would fill a disk.
"""

import base64
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from fewface.arrays import Floats, Ints
from fewface.augment import classical, covers
from fewface.augment.variant import Maker, Variant
from fewface.backbones.choice import chosen_rows
from fewface.backbones.embedder import Embedder
from fewface.backbones.embedding_table import Embedded, face_keys
from fewface.backbones.weights import Pinned
from fewface.faces.align import Crop
from fewface.faces.face_table import read_crops
from fewface.files import digest
from fewface.progress import track
from fewface.runtime.network import Hardware
from fewface.runtime.threads import map_ahead
from fewface.settings import Generate
from fewface.tables import Rows, method_of, read_column, update_table

DRAWN = {
    "classical": classical.CLASSICAL,
    "framing": classical.FRAMING,
    "camera": classical.CAMERA,
    "pose": classical.POSE,
    "eyes": covers.EYES,
    "mouth": covers.MOUTH,
}


class Tools(NamedTuple):
    """The files behind the learnt kinds. Each is empty unless a chosen kind needs it."""

    vae: Sequence[Path] = ()
    attributes: Sequence[Path] = ()
    reference_faces: Sequence[Path] = ()
    reference_embeddings: Sequence[Path] = ()
    hallucinator: Sequence[Path] = ()


def source_rows(
    faces: Path, embeddings: Path, choices: Sequence[Path], first: tuple[int, int | None] | None
) -> Ints:
    if first is None:
        return chosen_rows(choices)
    photos = Embedded.load([faces], [embeddings])
    return np.sort(photos.rows[photos.first_photos(*first)])


def generate_variants(
    faces: Path,
    embeddings: Path,
    rows: Ints,
    tools: Tools,
    backbones: Sequence[Pinned],
    settings: Generate,
    hallucinations: int,
    seed: int,
    output: Path,
    method: str,
    hardware: Hardware,
) -> None:
    def compute(missing: list[int]) -> Iterator[Rows]:
        embedder = Embedder(backbones, hardware)
        makers = load_makers(tools, settings, hallucinations, backbones, hardware.device)
        wanted = rows[missing]

        def vary(face: tuple[Crop, Floats, str]) -> Rows:
            crop, vector, pixels_digest = face
            made: list[tuple[str, Variant]] = []
            for kind, make in makers.items():
                # Seeded by the photo and the kind alone, so nobody else changes the outcome.
                random = np.random.default_rng(
                    [seed, zlib.crc32(f"{pixels_digest}{kind}".encode())]
                )
                made += [(kind, variant) for variant in make(crop, vector, random)]
            return _rows(made, embedder, settings.picture_side)

        vectors, digests = read_column([embeddings], "vector"), read_column([faces], "digest")
        sources = zip(read_crops([faces], wanted), vectors[wanted], digests[wanted], strict=True)
        yield from track(map_ahead(vary, sources, hardware.threads), "generate", len(wanted))

    keys = face_keys([faces])
    update_table(output, digest(method, method_of(embeddings)), [keys[r] for r in rows], compute)


def load_makers(
    tools: Tools, settings: Generate, hallucinations: int, backbones: Sequence[Pinned], device: str
) -> dict[str, Maker]:
    makers: dict[str, Maker] = {k: partial(_draw, DRAWN[k]) for k in settings.kinds if k in DRAWN}
    if tools.vae:  # these imports bring in torch
        from fewface.augment.latent_edits import latent_makers

        (vae,), (attributes,) = tools.vae, tools.attributes
        reference = tools.reference_faces, tools.reference_embeddings
        makers |= latent_makers(vae, attributes, *reference, settings, device)
    if tools.hallucinator:
        from fewface.augment.hallucination import hallucination_maker

        widths = [pinned.width for pinned in backbones]
        makers["hallucination"] = hallucination_maker(tools.hallucinator[0], hallucinations, widths)
    return makers


def _draw(
    edits: dict[str, classical.Edit], crop: Crop, _: Floats, random: Generator
) -> list[Variant]:
    # Every other one is mirrored, so that together they see the face both ways round.
    sources = (crop, crop.mirrored())
    return [
        Variant(name, 1, edit(sources[index % 2], random))
        for index, (name, edit) in enumerate(edits.items())
    ]


def _rows(made: list[tuple[str, Variant]], embedder: Embedder, picture_side: int) -> Rows:
    contents = [variant.content for _, variant in made]
    crops = [content for content in contents if isinstance(content, Crop)]
    embedded = iter(embedder(crops) if crops else ())
    return {
        "kind": [kind for kind, _ in made],
        "edit": [variant.edit for _, variant in made],
        "strength": np.array([variant.strength for _, variant in made], np.float32),
        "vector": np.array(
            [next(embedded) if isinstance(c, Crop) else c for c in contents], np.float16
        ),
        "picture": [
            thumbnail(c, picture_side) if isinstance(c, Crop) and picture_side else ""
            for c in contents
        ],
    }


def thumbnail(crop: Crop, side: int) -> str:
    """A small JPEG in the face's true proportions, in base64."""
    width, height = (side * crop.span / crop.span.max()).round().astype(int).tolist()
    small = cv2.resize(crop.pixels, (width, height), interpolation=cv2.INTER_AREA)
    encoded = cv2.imencode(".jpg", small[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 80])[1]
    return base64.b64encode(encoded.tobytes()).decode()
