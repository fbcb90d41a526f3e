"""Naming the faces in photos."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fewface.arrays import Floats
from fewface.backbones.embedder import Embedder
from fewface.backbones.weights import provide
from fewface.errors import NoFaceError, UnreadablePhotoError
from fewface.faces.scan import BATCH, Scanner
from fewface.photos.reading import PhotoLike
from fewface.recognize.gallery import is_named, needs_mirror
from fewface.recognize.model_file import Model, load_model
from fewface.runtime.network import Hardware
from fewface.runtime.threads import batched, map_ahead

FilePath = str | os.PathLike[str]


@dataclass(frozen=True)
class Match:
    face: int  # 0 is the main face
    name: str | None  # None for "unknown"
    nearest: str  # the best candidate either way
    score: float  # higher is a better match
    box: tuple[int, int, int, int]  # x1, y1, x2, y2 in the upright photo

    @property
    def status(self) -> str:
        return "unknown" if self.name is None else "known"


class Verdict(NamedTuple):
    same: bool
    score: float

    def __bool__(self) -> bool:
        return self.same


@dataclass(frozen=True)
class Sighting:
    """What one photo shows. It depends on the backbone, and not on who is enrolled."""

    boxes: Floats  # [faces, 4]
    vectors: Floats  # [faces, width]
    unreadable: str = ""  # why, if it is


@dataclass(frozen=True)
class Result:
    photo: PhotoLike
    matches: list[Match]
    sighting: Sighting = field(repr=False)

    @property
    def unreadable(self) -> str:
        return self.sighting.unreadable


class Recognizer:
    def __init__(self, model: Model, hardware: Hardware) -> None:
        self.model, self._hardware = model, hardware
        self._embedder = Embedder(model.pinned(), hardware)
        self._scanner = Scanner(hardware, self._embedder.margin)

    @classmethod
    def load(
        cls,
        model: FilePath,
        weights: FilePath | Sequence[FilePath] | None = None,
        device: str = "auto",
    ) -> "Recognizer":
        """`weights` are needed only if they are neither in the cache nor to be downloaded."""
        loaded = load_model(model)
        files = [weights] if isinstance(weights, str | os.PathLike) else weights or []
        provide(loaded.pinned(), [Path(file) for file in files])
        return cls(loaded, Hardware.choose(device))

    @property
    def names(self) -> list[str]:
        return list(self.model.gallery.names)

    def identify(self, photo: PhotoLike, main_face: bool = False) -> list[Match]:
        """A match for each face, the main one first. A photo without a face gives none."""
        return self.name(self._see_one(photo, main_face, always_mirror=False))

    def identify_many(
        self, photos: Iterable[PhotoLike], main_face: bool = False, always_mirror: bool = False
    ) -> Iterator[Result]:
        """A result for each photo, in order, on all cores. An unreadable photo is a result too."""

        def results(batch: list[PhotoLike]) -> list[Result]:
            seen = zip(batch, self._see(batch, main_face, always_mirror), strict=True)
            return [Result(photo, self.name(sighting), sighting) for photo, sighting in seen]

        batches = batched(photos, BATCH, ramp=self._hardware.threads)
        for done in map_ahead(results, batches, self._hardware.threads):
            yield from done

    def verify(self, first: PhotoLike, second: PhotoLike) -> Verdict:
        """Whether the main faces of two photos are one person, who need not be enrolled."""
        faces = []
        for photo in (first, second):
            vectors = self._see_one(photo, main_face=True, always_mirror=True).vectors
            if not len(vectors):
                raise NoFaceError(f"no face was found in {_describe(photo)}")
            faces.append(self.model.gallery.space(vectors))
        score = float(self.model.gallery.pair_scores(*faces)[0])
        return Verdict(score > self.model.calibration.pair_threshold, score)

    def name(self, sighting: Sighting) -> list[Match]:
        if not len(sighting.boxes):
            return []
        scores = self._scores(sighting.vectors)
        named, nearest = is_named(scores, self.model.calibration.threshold), scores.argmax(1)
        best = scores.max(1)
        matches = []
        for face, (x1, y1, x2, y2) in enumerate(sighting.boxes.round().astype(int).tolist()):
            # Nobody is in one photo twice: only their best face gets the name.
            is_best = face == np.where(nearest == nearest[face], best, -np.inf).argmax()
            candidate = self.model.gallery.names[nearest[face]]
            name = candidate if named[face] and is_best else None
            matches.append(Match(face, name, candidate, float(best[face]), (x1, y1, x2, y2)))
        return matches

    def _scores(self, vectors: Floats) -> Floats:
        gallery = self.model.gallery
        return np.vstack([scores for _, scores in gallery.score_blocks(gallery.space(vectors))])

    def _see_one(self, photo: PhotoLike, main_face: bool, always_mirror: bool) -> Sighting:
        (sighting,) = self._see([photo], main_face, always_mirror)
        if sighting.unreadable:
            raise UnreadablePhotoError(f"cannot read {_describe(photo)}: {sighting.unreadable}")
        return sighting

    def _see(self, photos: list[PhotoLike], main_face: bool, always_mirror: bool) -> list[Sighting]:
        scans = self._scanner.scan(photos, 1 if main_face else None)
        crops = [face.crop for scan in scans for face in scan.faces]
        vectors = np.zeros((0, 0), np.float32)
        if crops:
            vectors = self._embedder(crops)
            close = needs_mirror(self._scores(vectors), self.model.calibration.threshold)
            if len(again := np.nonzero(close | always_mirror)[0]):
                mirrored = [crops[index] for index in again]
                vectors[again] = self._embedder.with_mirror(mirrored, vectors[again])
        per_photo = np.split(vectors, np.cumsum([len(scan.faces) for scan in scans])[:-1])
        return [
            Sighting(
                np.array([face.box for face in scan.faces]).reshape(-1, 4), own, scan.unreadable
            )
            for scan, own in zip(scans, per_photo, strict=True)
        ]


def _describe(photo: PhotoLike) -> str:
    return os.fspath(photo) if isinstance(photo, str | os.PathLike) else "the picture"
