"""SCRFD (Guo et al., 2021), from InsightFace's ONNX files.

A photo is seen whole at a small size, and again at the size that shows the smallest faces wanted.
Each candidate is then looked at alone, upright and enlarged, which places its landmarks and, if it
was small or doubtful, decides whether it is a face.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fewface.arrays import Floats, Pixels
from fewface.errors import UsageError
from fewface.faces.detection import MIRRORED_LANDMARKS, Detection, suppress
from fewface.faces.pyramid import Pyramid, rotation
from fewface.runtime.network import Blueprint, Hardware
from fewface.runtime.weights import Weights

STRIDES, ANCHORS = (8, 16, 32), 2
SMALL = 160  # the side of the overview, which suits a face that fills it, and of a close-up
FINDABLE = 12.8  # the smallest face that becomes a candidate, in the network's pixels
CLEAR = 40  # the smallest that is taken for a face, or not, at first sight
# The least scores: to get a close-up, when among the smallest, when small and when seen clearly;
# and to be a face.
SMALLEST_CANDIDATE, SMALL_CANDIDATE, CANDIDATE, FACE = 0.1, 0.25, 0.35, 0.6
TIGHT_FACE = 0.45  # one that fills the frame lacks the hair and shoulders that a face is told by
TIGHT = 0.6  # of the frame's size
OVERLAP = 0.4
# A face that is upside down is often taken for an upright one, but not twice in the same way.
STEADY, AGREEMENT = 0.72, 0.04  # two sightings' mean score; their landmarks' distance, in faces
SURE = 0.82  # nor does it score so much in a close-up


class Scrfd:
    def __init__(self, weights: Weights, hardware: Hardware) -> None:
        # Each change of size costs more than a small picture does, so those have their own network.
        self._for_small, self._for_any = (
            hardware.load(Blueprint(weights.sha256, weights.path, side, pieces=(1,)))
            for side in (SMALL, None)
        )

    def detect(self, photos: Sequence[Pyramid], smallest: Sequence[float]) -> list[list[Detection]]:
        return [self._faces(*pair) for pair in zip(photos, smallest, strict=True)]

    def confirm(self, photo: Pyramid, faces: Sequence[Detection]) -> list[Detection]:
        return _distinct([seen for face in faces if (seen := self._close_up(photo, face))])

    def look(self, pixels: Pixels, threshold: float) -> list[Detection]:
        """One pass over a picture whose sides are multiples of 32: its faces, best first."""
        boxes, landmarks, scores = self._decode(pixels, threshold)
        kept = suppress(boxes, scores, 0, OVERLAP)
        return [Detection(boxes[i], landmarks[i], float(scores[i])) for i in kept]

    def _faces(self, photo: Pyramid, smallest: float) -> list[Detection]:
        overview, detail = SMALL / max(photo.width, photo.height), FINDABLE / smallest
        clear, doubtful = [], []
        passes = (overview, SMALL_CANDIDATE), (detail, SMALLEST_CANDIDATE)
        for scale, threshold in passes[: 1 + (detail > overview)]:
            for face in self._search(photo, scale, threshold):
                is_clear = face.size * scale >= CLEAR
                if is_clear and _is_face(face, photo):
                    clear.append(face)
                elif face.confidence >= CANDIDATE if is_clear else face.size > smallest * 2 / 3:
                    doubtful.append(face)
        steadied = [self._steadied(photo, face) for face in _distinct(clear)]
        return _distinct(steadied + self.confirm(photo, _distinct(doubtful, apart_from=clear)))

    def _steadied(self, photo: Pyramid, face: Detection) -> Detection:
        """Two sightings err differently, and their mean names about a point more of hard faces."""
        seen = self._close_up(photo, face) or face
        return replace(
            face, landmarks=(face.landmarks + seen.landmarks) / 2, is_steady=seen.is_steady
        )

    def _search(self, photo: Pyramid, scale: float, threshold: float) -> list[Detection]:
        frame = np.array([photo.width, photo.height])
        size = np.maximum(1, (frame * scale).round()).astype(int)
        width, height = np.maximum(-(-size // STRIDES[-1]) * STRIDES[-1], SMALL)
        x, y = corner = ((width, height) - size) // 2
        canvas = np.zeros((height, width, 3), np.uint8)
        canvas[y : y + size[1], x : x + size[0]] = photo.resized(*size.tolist())
        return [
            Detection(
                ((face.box.reshape(2, 2) - corner) * frame / size).ravel(),
                (face.landmarks - corner) * frame / size,
                face.confidence,
            )
            for face in self.look(canvas, threshold)
        ]

    def _close_up(self, photo: Pyramid, face: Detection) -> Detection | None:
        middle = SMALL / 2  # the face takes half
        step = face.size / middle
        linear = rotation(face.roll) * (-step, step)  # mirrored, so that it is a second opinion
        origin = face.centre - linear @ (middle, middle)
        patch = photo.patch(np.column_stack([linear, origin]), SMALL, on_black=True)
        for seen in self.look(patch, TIGHT_FACE):
            if np.abs(seen.centre - middle).max() < middle / 3:  # else it is a neighbour
                centre, reach = linear @ seen.centre + origin, (seen.box[2:] - seen.centre) * step
                box = np.concatenate([centre - reach, centre + reach])
                landmarks = seen.landmarks[MIRRORED_LANDMARKS] @ linear.T + origin
                apart = np.linalg.norm(landmarks - face.landmarks, axis=1).mean() / face.size
                agree = apart < AGREEMENT and face.confidence + seen.confidence > 2 * STEADY
                found = Detection(box, landmarks, seen.confidence, agree or seen.confidence > SURE)
                return found if _is_face(found, photo) else None
        return None

    def _decode(self, pixels: Pixels, threshold: float) -> tuple[Floats, Floats, Floats]:
        """The box, landmarks and score of each anchor that reaches `threshold`."""
        network = self._for_small if pixels.shape[:2] == (SMALL, SMALL) else self._for_any
        outputs = network(pixels[None])
        if [output.shape[-1] for output in outputs] != [1] * 3 + [4] * 3 + [10] * 3:
            raise UsageError("weights: the file is not an SCRFD detector with landmarks")
        boxes, landmarks, scores = [], [], []
        for level, stride in enumerate(STRIDES):
            # The publisher's outputs are [anchors, k], and other exports' [batch, anchors, k].
            odds, reaches, marks = (each.reshape(-1, each.shape[-1]) for each in outputs[level::3])
            (anchors,) = np.nonzero(odds[:, 0] >= threshold)
            rows, columns = np.divmod(anchors // ANCHORS, pixels.shape[1] // stride)
            cells = np.stack([columns, rows], 1)[:, None]
            boxes.append((cells + reaches[anchors].reshape(-1, 2, 2) * ((-1,), (1,))) * stride)
            landmarks.append((cells + marks[anchors].reshape(-1, 5, 2)) * stride)
            scores.append(odds[anchors, 0])
        return np.vstack(boxes).reshape(-1, 4), np.vstack(landmarks), np.concatenate(scores)


def _is_face(face: Detection, photo: Pyramid) -> bool:
    is_tight = face.size**2 > TIGHT**2 * photo.width * photo.height
    return face.confidence >= (TIGHT_FACE if is_tight else FACE)


def _distinct(faces: list[Detection], apart_from: Sequence[Detection] = ()) -> list[Detection]:
    """The best of each set of overlapping faces, unless it overlaps one of `apart_from`."""
    if len(everyone := [*faces, *apart_from]) < 2:
        return faces
    scores = np.array([face.confidence for face in faces] + [2] * len(apart_from))
    kept = suppress(np.stack([face.box for face in everyone]), scores, 0, OVERLAP)
    return [faces[index] for index in kept if index < len(faces)]
