"""The verify stage: which variants still show the person, and which of those are kept."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewface.arrays import Floats, Ints, Mask, blocks
from fewface.augment.kinds import KINDS, LEARNT, look_of
from fewface.augment.settings import Verify
from fewface.backbones.embedder import distances
from fewface.backbones.embedding_table import Embedded
from fewface.backbones.weights import Pinned
from fewface.tables import read_column, read_rows, write_table


class Variants(NamedTuple):
    vectors: Floats
    photos: Ints  # the place of each one's source in an `Embedded`
    looks: Ints

    def where(self, wanted: Mask) -> "Variants":
        return Variants(*(column[wanted] for column in self))

    def of(self, photos: Ints) -> "Variants":
        """Those made from these photos (ascending), which are then numbered from 0."""
        wanted = np.isin(self.photos, photos)
        places = np.searchsorted(photos, self.photos[wanted])
        return Variants(self.vectors[wanted], places, self.looks[wanted])

    @classmethod
    def none(cls, width: int) -> "Variants":
        return cls(np.zeros((0, width), np.float16), np.zeros(0, int), np.zeros(0, int))

    @classmethod
    def join(cls, batches: Iterable["Variants"]) -> "Variants":
        return cls(*map(np.concatenate, zip(*batches, strict=True)))


def verify_variants(
    variants: Path, embeddings: Path, output: Path, *, backbones: Sequence[Pinned], settings: Verify
) -> None:
    """Write a row for each row of `variants`."""
    keys, kinds = read_column([variants], "key"), read_column([variants], "kind")
    row_of = {key: row for row, key in enumerate(read_column([embeddings], "key"))}
    sources, originals = (
        np.array([row_of[key] for key in keys], int),
        read_column([embeddings], "vector"),
    )
    apart = np.zeros(len(keys), np.float32)
    vectors = read_rows([variants], ["vector"], np.arange(len(keys)), 4096)
    for block, (made,) in zip(blocks(len(keys), 4096), vectors, strict=True):
        apart[block] = distances(made, originals[sources[block]], backbones)
    columns = {"distance": apart, "passed": passes(apart, settings)}
    kept = select(sources, kinds, apart, settings)
    write_table(output, [{"key": keys, "source": sources, "kept": kept, **columns}])


def passes(apart: Floats, settings: Verify) -> Mask:
    assert settings.threshold, "see Verify.or_within"
    return apart < settings.threshold


def select(sources: Ints, kinds: NDArray[np.object_], apart: Floats, settings: Verify) -> Mask:
    """Those under the threshold; of each learnt kind, only a face's top k."""
    kept = passes(apart, settings)
    if settings.top_k:
        for kind in LEARNT:
            (rows,) = np.nonzero(kept & (kinds == kind))
            worth = apart[rows] if settings.keep == "nearest" else -apart[rows]
            rows = rows[np.lexsort((worth, sources[rows]))]
            places = np.arange(len(rows)) - np.searchsorted(sources[rows], sources[rows])
            kept[rows[places >= settings.top_k]] = False
    return kept


def kept_variants(
    photos: Embedded,
    embeddings: Sequence[Path],
    variants: Sequence[Path],
    verified: Sequence[Path],
    kinds: Sequence[str] = KINDS,
) -> Iterator[Variants]:
    """A shard at a time. `photos` must come from `embeddings`."""
    keys = read_column(embeddings, "key")[photos.rows]
    place_of = {key: place for place, key in enumerate(keys)}
    for made, checked in zip(variants, verified, strict=True):
        sources = np.array([place_of.get(key, -1) for key in read_column([made], "key")], int)
        its_kinds, kept = read_column([made], "kind"), read_column([checked], "kept").astype(bool)
        (rows,) = np.nonzero(kept & (sources >= 0) & np.isin(its_kinds, kinds))
        vectors = [block for (block,) in read_rows([made], ["vector"], rows, 4096)]
        looks = np.array([look_of(kind) for kind in its_kinds[rows]], int)
        empty = np.zeros((0, photos.vectors.shape[1]), np.float16)
        yield Variants(np.vstack([empty, *vectors]), sources[rows], looks)
