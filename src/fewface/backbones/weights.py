"""Weights are named by their checksum, so a model can never be run with the wrong ones."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from fewface.backbones.registry import BACKBONES, Backbone
from fewface.errors import UsageError
from fewface.files import atomic, cache_folder, read_json, sha256

PUBLISHED = "the publisher's file"


@dataclass(frozen=True)
class Pinned:
    """A backbone with one exact set of weights."""

    backbone: Backbone
    sha256: str
    origin: str  # in words, for the report
    width: int = 0  # of its embedding, once it has been run

    @property
    def path(self) -> Path:
        return cache_folder() / "weights" / self.sha256

    def to_json(self) -> dict[str, Any]:
        return {k: v for k, v in (asdict(self.backbone) | vars(self)).items() if k in _STORED}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Pinned":
        backbone = replace(BACKBONES[stored["name"]], **{key: stored[key] for key in _INPUT})
        if not (len(stored["sha256"]) == 64 and stored["sha256"].isalnum()):
            raise ValueError("a checksum is malformed")
        return cls(backbone, stored["sha256"], stored["origin"], stored["width"])


_INPUT = ("side", "mean", "spread", "bgr", "template", "margin")
_STORED = ("name", "sha256", "origin", "width", *_INPUT)


def pin(backbone: Backbone, weights: Path, origin: str) -> Pinned:
    """Keep a copy of the weights in the cache, under their checksum."""
    pinned = Pinned(backbone, sha256(weights), origin)
    if not pinned.path.exists():
        with atomic(pinned.path) as partial:
            shutil.copyfile(weights, partial)
    return pinned


def read_pinned(paths: Sequence[Path]) -> list[Pinned]:
    return [Pinned.from_json(read_json(path)) for path in paths]


def provide(backbones: Sequence[Pinned], given: Sequence[Path] = ()) -> None:
    """See that a model's weights are in the cache: from the files given, else by download."""
    for file in given:
        if not file.is_file():
            raise UsageError(f"weights: {file} is not a file")
        checksum = sha256(file)
        owner = next((each for each in backbones if each.sha256 == checksum), None)
        if owner is None:
            wanted = " and ".join(f"{each.backbone.name} {each.sha256}" for each in backbones)
            raise UsageError(f"{file} holds other weights: this model was enrolled with {wanted}")
        pin(owner.backbone, file, owner.origin)
    for each in backbones:
        if not each.path.exists() and each.backbone.download and each.origin == PUBLISHED:
            pin(each.backbone, each.backbone.download.fetch(), each.origin)
        if not each.path.exists():
            raise UsageError(
                f"this model needs its {each.backbone.name} weights ({each.origin}). Pass them "
                f"with --weights: they are weights/{each.sha256} in the cache that enrolled it"
            )
