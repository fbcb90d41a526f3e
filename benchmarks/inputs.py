"""Photos and galleries of every size, made from LFW."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from fewface.arrays import Pixels
from fewface.evaluate.protocols import LfwProtocol
from fewface.photos.listing import list_people
from fewface.photos.reading import read

LFW_FACE_WIDTH = 92  # about that of a detected box in its 250×250 photos


def role(lfw: Path, name: str) -> list[str]:
    return [photo.path for photo in LfwProtocol("lfw-open").roles(list_people(lfw))[name]]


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


def gallery(folder: Path, files: Sequence[str]) -> Path:
    """A person for each photo, named after it."""
    return linked(folder, {Path(file).name: file for file in files})


def linked(folder: Path, links: Mapping[str, str]) -> Path:
    """A folder with just these links. Those that are there already stay untouched."""
    wanted = {folder / name: file for name, file in links.items()}
    for link in [path for path in folder.rglob("*") if path.is_symlink()]:
        if not wanted.pop(link, None):
            link.unlink()
    for link, file in wanted.items():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(file)
    return folder


def people_in(folder: Path) -> list[list[str]]:
    """Each person's photos."""
    return [sorted(map(str, person.iterdir())) for person in sorted(folder.iterdir())]


def changed(folder: Path, files: Sequence[str], change: Callable[[Pixels], Pixels]) -> list[str]:
    copies = [folder / Path(file).parent.name / Path(file).name for file in files]
    for file, copy in zip(files, copies, strict=True):
        if not copy.exists():
            _save(change(read(file).pixels), copy)
    return list(map(str, copies))


def _save(pixels: np.ndarray, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path, quality=90)
