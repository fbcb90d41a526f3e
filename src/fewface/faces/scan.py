"""Photos in, aligned faces out: the path that enrolment and identification share."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from fewface.arrays import Floats
from fewface.errors import UnreadablePhotoError
from fewface.faces.align import Crop, align, prominence
from fewface.faces.detection import Detection
from fewface.faces.framing import Framing
from fewface.faces.pyramid import Pyramid
from fewface.faces.registry import Search
from fewface.faces.weights import PinnedDetector
from fewface.photos.reading import PhotoLike, read
from fewface.runtime.network import Hardware

BATCH = 32
PIXELS_AT_ONCE = 16_000_000


@dataclass(frozen=True)
class Face:
    crop: Crop
    box: Floats  # x1, y1, x2, y2 in the upright photo, inside its frame
    contender: bool  # it could be who the photo is of


@dataclass
class Scan:
    faces: list[Face] = field(default_factory=list)  # the main face first
    unreadable: str = ""  # why, if it is
    digest: str = ""  # of the pixels, so that a renamed or retagged copy has the same one


class _Opened:
    def __init__(self, photo: PhotoLike, long_side: float) -> None:
        self._photo = photo
        self._decode(long_side)
        self.detections: list[Detection] = []

    def _decode(self, long_side: float) -> None:
        decoded = read(self._photo, long_side)
        self.pixels, self.reduction = decoded.pixels, decoded.reduction
        self.pyramid = Pyramid(self.pixels)
        self.long_side = max(self.pixels.shape[:2])

    def sharpen(self, long_side: float) -> float:
        """Decode it again if that gains pixels. Returns how much it grew."""
        before = self.reduction
        if before > 1 and long_side > self.long_side:
            self._decode(long_side)
        return before / self.reduction

    def smallest(self, search: Search) -> float:
        return max(self.long_side * search.share, search.floor / self.reduction)


class Scanner:
    def __init__(self, detector: PinnedDetector, framing: Framing, hardware: Hardware) -> None:
        self._detector, self._entry = detector.load(hardware), detector.entry
        self._framing = framing

    def scan(
        self, photos: Sequence[PhotoLike], most_faces: int | None = None, digests: bool = False
    ) -> list[Scan]:
        scans = [Scan() for _ in photos]
        waiting: list[tuple[_Opened, Scan]] = []
        for photo, scan in zip(photos, scans, strict=True):
            try:
                opened = _Opened(photo, self._entry.quick.long_side)
            except UnreadablePhotoError as error:
                scan.unreadable = str(error)
                continue
            if digests:
                scan.digest = hashlib.sha256(opened.pixels.data).hexdigest()[:32]
            waiting.append((opened, scan))
            if sum(each.pixels.size // 3 for each, _ in waiting) > PIXELS_AT_ONCE:
                self._finish(waiting, most_faces)
        self._finish(waiting, most_faces)
        return scans

    def _finish(self, waiting: list[tuple[_Opened, Scan]], most_faces: int | None) -> None:
        if waiting:
            self._search([opened for opened, _ in waiting], self._entry.quick)
        while waiting:  # one at a time, so that only one is ever held at full size
            opened, scan = waiting.pop()
            try:
                scan.faces = self._faces(opened, most_faces)
            except UnreadablePhotoError as error:
                scan.unreadable = str(error)

    def _search(self, photos: Sequence[_Opened], search: Search) -> None:
        pyramids, smallest = [p.pyramid for p in photos], [p.smallest(search) for p in photos]
        for photo, found in zip(photos, self._detector.detect(pyramids, smallest), strict=True):
            photo.detections = found

    def _faces(self, photo: _Opened, most_faces: int | None) -> list[Face]:
        if not photo.detections:
            photo.sharpen(self._entry.close.long_side)
            self._search([photo], self._entry.close)
        if not photo.detections:
            return []
        # The same faces must come out however many are wanted, so all of them set the size.
        smallest = min(face.size for face in photo.detections)
        if (growth := photo.sharpen(photo.long_side * self._entry.enough_detail / smallest)) > 1:
            grown = [face.scaled(growth) for face in photo.detections]
            photo.detections = self._detector.confirm(photo.pyramid, grown)

        frame = np.array([photo.pyramid.width, photo.pyramid.height])
        ranked = sorted(photo.detections, key=lambda face: -prominence(face, *frame))
        return [
            Face(
                align(photo.pyramid, face, self._framing),
                face.box.clip(0, np.tile(frame, 2)) * photo.reduction,
                _contends(face, ranked[0], frame),
            )
            for face in ranked[:most_faces]
        ]


def _contends(face: Detection, main: Detection, frame: Floats) -> bool:
    """Bystanders are much smaller than the main face, or cut by an edge that it is clear of."""

    def is_cut(each: Detection) -> bool:
        slack = 0.05 * each.size
        return bool((each.box[:2] < slack).any() or (each.box[2:] > frame - slack).any())

    return face.size > main.size / 1.5 and (is_cut(main) or not is_cut(face))
