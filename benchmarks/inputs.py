"""Photos and galleries of every size, made from LFW."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from fewface.evaluate.protocols import split_lfw
from fewface.photos.listing import list_people
from fewface.photos.reading import read

LFW_FACE_WIDTH = 92  # about that of a detected box in its 250×250 photos


def role(lfw: Path, name: str) -> list[str]:
    return [photo.path for photo in split_lfw(list_people(lfw), "lfw-open")[name]]


def large_photos(folder: Path, files: Sequence[str]) -> list[str]:
    """12 megapixels of texture and grain, each with one face 150 px wide somewhere in it."""
    random, side = np.random.default_rng(0), round(250 * 150 / LFW_FACE_WIDTH)
    for index, file in enumerate(files):
        if not (path := folder / f"{index:03}.jpg").exists():
            layers = (
                random.normal(0, 22, (3 * n, 4 * n, 3)).astype(np.float32) for n in (2, 12, 70)
            )
            scene = 125 + sum(
                cv2.resize(layer, (4000, 3000), interpolation=cv2.INTER_CUBIC) for layer in layers
            )
            x, y = random.integers((4000 - side, 3000 - side))
            scene[y : y + side, x : x + side] = cv2.resize(read(file).pixels, (side, side))
            _save(scene + 3 * random.standard_normal((3000, 4000, 1), np.float32), path)
    return sorted(map(str, folder.iterdir()))


def group_photos(folder: Path, files: Sequence[str]) -> list[str]:
    """Twelve photos side by side."""
    for index in range(len(files) // 12):
        tiles = [read(file).pixels for file in files[12 * index : 12 * index + 12]]
        _save(
            np.vstack([np.hstack(tiles[row : row + 4]) for row in (0, 4, 8)]),
            folder / f"{index:03}.jpg",
        )
    return sorted(map(str, folder.iterdir()))


def gallery(folder: Path, files: Sequence[str]) -> Path:
    """A person for each photo, named after it."""
    folder.mkdir(parents=True, exist_ok=True)
    wanted = {Path(file).name: file for file in files}
    for link in folder.iterdir():
        if not wanted.pop(link.name, None):
            link.unlink()
    for name, file in wanted.items():
        (folder / name).symlink_to(file)
    return folder


def _save(pixels: np.ndarray, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path, quality=90)
