"""MTCNN (Zhang et al., 2016) with facenet-pytorch's weights, batched over photos of any size.

The first network sees all scales of a photo on one sheet. The second and third each see the
candidates of all photos at once.
"""

from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fewface.arrays import Floats, Ints
from fewface.faces.detection import Detection, suppress
from fewface.faces.pyramid import Pyramid
from fewface.runtime.network import Blueprint, Hardware, Network
from fewface.runtime.threads import batched

if TYPE_CHECKING:
    from torch import nn

WINDOW, STRIDE = 12, 2  # of the first network
SCALE_STEP = 0.709
# Grey around each scale lets a window overhang the photo, which finds tightly cropped faces.
BORDER = 2
THRESHOLDS = (0.6, 0.7, 0.8)
STEADY = 0.995  # which a face that is upside down seldom scores
OVERLAPS = (0.55, 0.7, 0.7)  # above which two boxes are taken for one face, after each network


def _blueprints() -> list[Blueprint]:
    return [
        Blueprint("mtcnn-PNet", partial(pretrained_network, "PNet"), None, pieces=(1,)),
        Blueprint("mtcnn-RNet", partial(pretrained_network, "RNet"), 24, pieces=(64, 16)),
        # The last one places the landmarks, for which bf16 is too coarse.
        Blueprint(
            "mtcnn-ONet",
            partial(pretrained_network, "ONet"),
            48,
            pieces=(16, 4),
            full_precision=True,
        ),
    ]


def pretrained_network(name: str) -> "nn.Module":
    import facenet_pytorch

    from fewface.runtime.state_dicts import load_state_dict

    network = getattr(facenet_pytorch, name)(pretrained=False)
    file = Path(facenet_pytorch.__file__).parent / "data" / f"{name.lower()}.pt"
    network.load_state_dict(load_state_dict(file))
    return network


class Mtcnn:
    def __init__(self, hardware: Hardware) -> None:
        self._propose, self._refine, self._finish = map(hardware.load, _blueprints())

    def detect(self, photos: Sequence[Pyramid], smallest: Sequence[float]) -> list[list[Detection]]:
        boxes = [self._proposals(*pair) for pair in zip(photos, smallest, strict=True)]

        outputs = _look(self._refine, 24, photos, boxes, (4, 2))
        refined = []
        for squares, (shifts, odds) in zip(boxes, outputs, strict=True):
            kept = suppress(squares, odds[:, 1], THRESHOLDS[1], OVERLAPS[1])
            refined.append(_shifted(squares[kept], shifts[kept]))
        return self._last_stage(photos, refined)

    def confirm(self, photo: Pyramid, faces: Sequence[Detection]) -> list[Detection]:
        return self._last_stage([photo], [np.stack([face.box for face in faces])])[0]

    def _last_stage(
        self, photos: Sequence[Pyramid], boxes: Sequence[Floats]
    ) -> list[list[Detection]]:
        squares = [_squared(candidates) for candidates in boxes]
        outputs = _look(self._finish, 48, photos, squares, (4, 10, 2))
        return [_detections(seen, *out) for seen, out in zip(squares, outputs, strict=True)]

    def _proposals(self, photo: Pyramid, smallest: float) -> Floats:
        places, (sheet_width, sheet_height) = _layout(photo.width, photo.height, smallest)
        if not len(places):
            return np.zeros((0, 4))
        sheet = np.full((1, sheet_height, sheet_width, 3), 128, np.uint8)
        for x, y, width, height in places.tolist():
            sheet[0, y : y + height, x : x + width] = photo.resized(width, height)
        shifts, odds = self._propose(sheet)

        rows, columns = np.nonzero(odds[0, 1] > THRESHOLDS[0])
        corners = np.stack([columns, rows], 1) * STRIDE
        offsets = corners[:, None] - places[:, :2]  # [window, scale, 2]
        inside = (offsets >= -BORDER) & (offsets + WINDOW <= places[:, 2:] + BORDER)
        window, scale = np.nonzero(inside.all(2))
        rows, columns, offsets = rows[window], columns[window], offsets[window, scale]
        stretch = (photo.width, photo.height) / places[scale, 2:]
        boxes = np.hstack([offsets * stretch, (offsets + WINDOW) * stretch])
        kept = suppress(boxes, odds[0, 1, rows, columns], THRESHOLDS[0], OVERLAPS[0])
        return _squared(_shifted(boxes[kept], shifts[0][:, rows[kept], columns[kept]].T))


@lru_cache(maxsize=256)
def _layout(width: int, height: int, smallest: float) -> tuple[Ints, tuple[int, int]]:
    """Where each scale goes on the sheet (x, y, width, height), and the size of the sheet."""
    places, scale = [], WINDOW / smallest
    x = y = sheet_width = sheet_height = column_end = 0
    while min(width, height) * scale >= WINDOW - 2 * BORDER:
        size = round(width * scale), round(height * scale)
        cell_width, cell_height = (-(-side // STRIDE) * STRIDE + 2 * BORDER for side in size)
        if y + cell_height > sheet_height:  # columns as tall as the largest scale
            x, y = column_end, 0
        places.append((x + BORDER, y + BORDER, *size))
        y += cell_height
        column_end = sheet_width = max(sheet_width, x + cell_width)
        sheet_height = max(sheet_height, y)
        scale *= SCALE_STEP
    return np.array(places), (sheet_width, sheet_height)


def _look(
    network: Network,
    side: int,
    photos: Sequence[Pyramid],
    squares: Sequence[Floats],
    widths: tuple[int, ...],
) -> list[list[Floats]]:
    """Run a network on every photo's squares, and split its outputs by photo again."""
    patches = (
        photo.patch(np.array([[(x2 - x1) / side, 0, x1], [0, (y2 - y1) / side, y1]]), side)
        for photo, boxes in zip(photos, squares, strict=True)
        for x1, y1, x2, y2 in boxes.tolist()
    )
    table = [np.hstack(network(np.stack(batch))) for batch in batched(patches, 1024)]
    rows = np.vstack([np.zeros((0, sum(widths))), *table])
    per_photo = np.split(rows, np.cumsum([len(boxes) for boxes in squares])[:-1])
    return [np.hsplit(part, np.cumsum(widths)[:-1]) for part in per_photo]


def _detections(squares: Floats, shifts: Floats, points: Floats, odds: Floats) -> list[Detection]:
    sides = (squares[:, 2:] - squares[:, :2])[:, None]
    landmarks = squares[:, None, :2] + sides * points.reshape(-1, 2, 5).transpose(0, 2, 1)
    boxes, confidence = _shifted(squares, shifts), odds[:, 1]
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(1)
    left = np.argsort(-confidence)[: np.count_nonzero(confidence > THRESHOLDS[2])]
    faces = []
    while len(left):
        best = left[0]
        spans = np.minimum(boxes[left, 2:], boxes[best, 2:])
        spans -= np.maximum(boxes[left, :2], boxes[best, :2])
        # Overlap as a share of the smaller box, which also drops a box inside another.
        same = spans.clip(0).prod(1) >= OVERLAPS[2] * np.minimum(areas[left], areas[best])
        same[0] = True
        # Several windows see each face. Their mean jitters less than any one of them.
        odds_ratio = confidence[left] / (1.001 - confidence[left])
        weights = same * odds_ratio / (same * odds_ratio).sum()
        box, marks = weights @ boxes[left], np.tensordot(weights, landmarks[left], 1)
        faces.append(Detection(box, marks, float(confidence[best]), confidence[best] > STEADY))
        left = left[~same]
    return faces


def _shifted(boxes: Floats, shifts: Floats) -> Floats:
    return boxes + shifts * np.tile(boxes[:, 2:] - boxes[:, :2], 2)


def _squared(boxes: Floats) -> Floats:
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    reach = (boxes[:, 2:] - boxes[:, :2]).max(1, keepdims=True, initial=1) / 2
    return np.hstack([centres - reach, centres + reach])
