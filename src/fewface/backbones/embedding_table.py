"""The embed stage: a vector for each row of a face table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fewface.arrays import Floats, Ints, Mask
from fewface.backbones.embedder import Embedder
from fewface.backbones.weights import Pinned
from fewface.faces.align import Crop
from fewface.faces.face_table import face_keys, main_rows, read_crops
from fewface.progress import track
from fewface.runtime.network import Hardware
from fewface.runtime.threads import batched, map_ahead
from fewface.tables import Method, Rows, method_of, read_column, read_rows, update_table


def embed_faces(
    faces: Path, backbones: Sequence[Pinned], output: Path, *, method: Method, hardware: Hardware
) -> None:
    def compute(missing: list[int]) -> Iterator[Rows]:
        embedder = Embedder(backbones, hardware)

        def embed(crops: list[Crop]) -> tuple[Floats, Floats]:
            single = embedder(crops)
            return single, embedder.with_mirror(crops, single)

        batches = batched(read_crops([faces], np.array(missing)), embedder.batch)
        done = map_ahead(embed, batches, hardware.threads)
        for singles, vectors in track(done, "embed", -(-len(missing) // embedder.batch)):
            for single, vector in zip(singles, vectors, strict=True):
                yield {"single": single[None], "vector": vector[None]}

    method = method.after(method_of(faces), [pinned.to_json() for pinned in backbones])
    update_table(output, method, face_keys([faces]), compute)


@dataclass(frozen=True)
class Embedded:
    """One face from each usable photo, sorted by person and file, however they were sharded."""

    names: list[str]  # of the people
    people: Ints
    vectors: Floats  # with the mirror image averaged in
    rows: Ints  # in the tables that they came from

    @classmethod
    def load(
        cls,
        faces: Sequence[Path],
        embeddings: Sequence[Path],
        rows: Ints | None = None,
        column: str = "vector",
    ) -> "Embedded":
        rows = main_rows(faces) if rows is None else rows
        if not len(rows):
            return cls([], np.zeros(0, int), np.zeros((0, 0), np.float32), rows)
        names, people = np.unique(read_column(faces, "name")[rows], return_inverse=True)
        order = np.argsort(people, kind="stable")
        vectors = np.vstack([block for (block,) in read_rows(embeddings, [column], rows, 4096)])
        return cls(list(names), people[order], vectors[order], rows[order])

    def where(self, wanted: Mask | Ints) -> "Embedded":
        kept, people = np.unique(self.people[wanted], return_inverse=True)
        names = [self.names[person] for person in kept]
        return Embedded(names, people, self.vectors[wanted], self.rows[wanted])

    def first_photos(self, each: int, loners: int | None = None) -> Mask:
        """Everyone's first photos, taking only so many of the people who have just one."""
        alone = np.bincount(self.people)[self.people] == 1
        spare = alone & (np.cumsum(alone) > (len(alone) if loners is None else loners))
        return (self.ordinals() < each) & ~spare

    def ordinals(self) -> Ints:
        """Which of its person's photos each one is, from 0."""
        return np.arange(len(self.people)) - np.searchsorted(self.people, self.people)
