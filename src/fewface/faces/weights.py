"""A detector with one exact set of weights, as the stages and the model file record it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fewface.faces.registry import DETECTORS, DetectorEntry
from fewface.runtime.weights import Weights

if TYPE_CHECKING:
    from fewface.faces.detection import Detector
    from fewface.runtime.network import Hardware


@dataclass(frozen=True)
class PinnedDetector:
    name: str
    sha256: str | None = None
    origin: str = "facenet-pytorch's copy"

    @property
    def entry(self) -> DetectorEntry:
        return DETECTORS[self.name]

    @property
    def weights(self) -> list[Weights]:
        download = self.entry.download
        return [Weights(self.name, str(self.sha256), self.origin, download)] if download else []

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))

    def load(self, hardware: "Hardware") -> "Detector":
        if self.entry.architecture == "scrfd":
            from fewface.faces.scrfd import Scrfd

            return Scrfd(self.weights[0], hardware)
        from fewface.faces.mtcnn import Mtcnn

        return Mtcnn(hardware)
