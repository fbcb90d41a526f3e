"""A backbone with one exact set of weights, as the stages and the model file record it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from fewface.backbones.registry import BACKBONES, Backbone
from fewface.files import read_json
from fewface.runtime.weights import Weights

_INPUT = ("side", "mean", "spread", "bgr", "template", "margin", "by_landmarks")
_STORED = ("name", "sha256", "origin", "width", *_INPUT)


@dataclass(frozen=True)
class Pinned:
    backbone: Backbone
    sha256: str
    origin: str  # in words, for the report
    width: int = 0  # of its embedding, once it has been run
    trained: Path | None = None  # where a run keeps weights that it trained itself

    @property
    def weights(self) -> Weights:
        return Weights(self.backbone.name, self.sha256, self.origin, self.backbone.download)

    @property
    def path(self) -> Path:
        return self.trained or self.weights.path

    def to_json(self) -> dict[str, Any]:
        return {k: v for k, v in (asdict(self.backbone) | vars(self)).items() if k in _STORED}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Pinned":
        backbone = replace(BACKBONES[stored["name"]], **{key: stored[key] for key in _INPUT})
        return cls(backbone, stored["sha256"], stored["origin"], stored["width"])


def read_pinned(files: Sequence[Path]) -> list[Pinned]:
    """From the records among `files`, with the trained weights that lie beside some of them."""
    trained = {file.with_suffix(".json"): file for file in files if file.suffix == ".pt"}
    records = (file for file in files if file.suffix == ".json")
    return [replace(Pinned.from_json(read_json(r)), trained=trained.get(r)) for r in records]
