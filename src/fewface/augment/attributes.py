"""Attributes as directions in the VAE's latent space, and the edits that follow them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch

from fewface.arrays import Floats, Ints, Mask, Pixels
from fewface.augment.pixels import LUMA, to_pixels
from fewface.augment.vae import Vae, shrink
from fewface.faces.align import SIDE, Crop
from fewface.runtime.training_loop import as_images


def measure(crop: Crop) -> Floats:
    """The attributes that need no labels, in the order of MEASURED."""
    left_eye, right_eye, nose, left_corner, right_corner = crop.landmarks
    eyes, mouth = (left_eye + right_eye) / 2, (left_corner + right_corner) / 2
    drop = max(float(mouth[1] - eyes[1]), 1)
    skin = (crop.pixels[SIDE // 4 : -SIDE // 5, SIDE // 5 : -SIDE // 5] @ LUMA) + 1
    left, right = (half.mean() for half in np.array_split(skin, 2, axis=1))
    return np.array(
        [
            (nose[0] - (eyes[0] + mouth[0]) / 2) / drop,
            (nose[1] - eyes[1]) / drop,
            (right_corner[0] - left_corner[0]) / max(right_eye[0] - left_eye[0], 1),
            np.log(right / left),
            skin.mean(),
            cv2.Laplacian(skin, cv2.CV_32F).std() / (skin.std() + 1),
        ]
    )


def labels_from_measures(measures: Floats) -> Ints:
    """+1 above each column's median, and -1 below it."""
    return np.sign(measures - np.median(measures, axis=0)).astype(int)


@dataclass(frozen=True)
class Attributes:
    names: list[str]
    directions: Floats  # [attributes, latent]: mean z with the attribute minus mean z without
    detectors: Floats  # [attributes, latent + 1]: a linear test for having it already

    @classmethod
    def fit(cls, names: Sequence[str], z: Floats, labels: Ints) -> "Attributes":
        """`labels` are +1 (has it), -1 (lacks it) or 0. One that nobody has or lacks is dropped."""
        kept, directions, detectors = [], [], []
        for name, column in zip(names, labels.T, strict=True):
            has, lacks = z[column > 0], z[column < 0]
            if len(has) and len(lacks):
                direction = has.mean(0) - lacks.mean(0)
                within = np.vstack([has - has.mean(0), lacks - lacks.mean(0)])
                covariance = within.T @ within / len(within) + 0.01 * np.eye(z.shape[1])
                weights = np.linalg.solve(covariance, direction)
                middle = weights @ (has.mean(0) + lacks.mean(0)) / 2
                kept.append(name)
                directions.append(direction)
                detectors.append([*weights, np.log(len(has) / len(lacks)) - middle])
        return cls(kept, np.array(directions, np.float32), np.array(detectors, np.float32))

    def present(self, z: Floats) -> Mask:
        return self.detectors @ np.append(z, 1) > 0

    def only(self, names: Iterable[str]) -> "Attributes":
        rows = [self.names.index(name) for name in names if name in self.names]
        return Attributes(
            [self.names[i] for i in rows], self.directions[rows], self.detectors[rows]
        )


class Editor:
    """The VAE, on crops."""

    def __init__(self, vae: Vae) -> None:
        self._vae, self._device = vae, next(vae.parameters()).device

    @torch.inference_mode()
    def encode(self, crops: Pixels) -> Floats:
        images = as_images(torch.from_numpy(shrink(crops)).to(self._device))
        return self._vae.encode(images)[0].cpu().numpy()

    @torch.inference_mode()
    def decode(self, z: Floats) -> Floats:
        """Small pictures on the scale of 0 to 255, neither rounded nor clipped."""
        images = self._vae.decode(torch.from_numpy(z.astype(np.float32)).to(self._device))
        return (images * 128 + 127.5).permute(0, 2, 3, 1).contiguous().cpu().numpy()

    def whole(self, moved: Floats) -> list[Pixels]:
        """The paper's edit: D(z + αv), which also loses whatever the VAE cannot rebuild."""
        return [to_pixels(_enlarge(image)) for image in self.decode(moved)]

    def residual(self, crop: Pixels, z: Floats, moved: Floats) -> list[Pixels]:
        """x + D(z + αv) − D(z): only the change is added to the real crop."""
        decoded = self.decode(np.vstack([z, moved]))
        changes = map(_enlarge, decoded[1:] - decoded[0])
        return [cv2.add(crop, change, dtype=cv2.CV_8U) for change in changes]


def _enlarge(image: Floats) -> Floats:
    return cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
