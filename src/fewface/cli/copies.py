"""The pictures that `identify` can write. None of them ever replaces a file."""

import importlib.util
import io
import os
import re
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from fewface.arrays import unit
from fewface.files import atomic
from fewface.photos.reading import read
from fewface.recognize.model_file import Model
from fewface.recognize.recognizer import Result

COLOURS = {"known": "#12803c", "unknown": "#c0392b"}
CROP_MARGIN = 0.35  # of the box, on each side: enough to find the face again, and no neighbour


def annotate(result: Result, folder: Path) -> None:
    image = Image.fromarray(read(result.photo).pixels)
    draw, size = ImageDraw.Draw(image), max(11, min(image.size) // 32)
    font = ImageFont.truetype(_font_file(), size)
    for match in result.matches:
        label, colour = " ".join((match.name or "unknown").split()), COLOURS[match.status]
        draw.rectangle(match.box, outline=colour, width=max(2, size // 7))
        width, height = draw.textlength(label, font) + size / 2, size * 1.35
        x, y = max(0, min(match.box[0], image.width - width)), max(0, match.box[1] - height)
        draw.rectangle((x, y, x + width, y + height), fill=colour)
        draw.text((x + size / 4, y + size / 12), label, "white", font)
    _save_new(folder / f"{Path(str(result.photo)).stem}.jpg", _jpeg(image))


def sort_into(result: Result, folder: Path) -> None:
    photo = Path(str(result.photo))
    for name in filter(None, (match.name for match in result.matches)):
        # A model file can come from anywhere, so a name must not be able to leave the folder.
        person = re.sub(r"[/\\\x00]|^\.", "_", name)
        copy = _save_new(folder / person / photo.name, photo.read_bytes())
        if not copy.samefile(photo):
            os.utime(copy, ns=(photo.stat().st_atime_ns, photo.stat().st_mtime_ns))


class UnknownFaces:
    """Crops of unknown faces, in a folder for each group that looks like one person."""

    def __init__(self, folder: Path, model: Model) -> None:
        self._folder, self._gallery = folder, model.gallery
        self._threshold = max(model.calibration.threshold, model.calibration.pair_threshold)
        self._sums = np.zeros((0, model.gallery.weights.shape[2]), np.float32)
        self._centres, self._discounts = self._sums.copy(), np.zeros(0, np.float32)
        # An earlier run's groups were other people, so the numbers carry on after them.
        earlier = (re.fullmatch(r"unknown-(\d+)", path.name) for path in folder.glob("unknown-*"))
        self._first = 1 + max((int(found[1]) for found in earlier if found), default=0)

    def save(self, result: Result) -> None:
        unknown = [match for match in result.matches if match.name is None]
        if not (unknown and result.sighting):
            return
        pixels, faces = read(result.photo).pixels, self._gallery.space(result.sighting.vectors)
        present: list[int] = []
        for match in unknown:
            present.append(self._join(faces[match.face], present))
            box = np.array(match.box)
            reach = (np.tile(box[2:] - box[:2], 2) * (-1, -1, 1, 1) * CROP_MARGIN).astype(int)
            crop = Image.fromarray(pixels).crop(tuple((box + reach).tolist()))
            group = self._folder / f"unknown-{self._first + present[-1]:03}"
            _save_new(group / f"{Path(str(result.photo)).stem}-{match.face}.jpg", _jpeg(crop))

    def _join(self, face: np.ndarray, present: list[int]) -> int:
        """The group that the face now belongs to, which is none of those in its photo already."""
        scores = self._centres @ face - self._discounts - self._gallery.discount_of(face[None])
        scores[present] = -np.inf
        group = int(np.append(scores, self._threshold).argmax())
        if group == len(scores):
            self._sums, self._centres = (
                np.pad(a, ((0, 1), (0, 0))) for a in (self._sums, self._centres)
            )
            self._discounts = np.pad(self._discounts, (0, 1))
        self._sums[group] += face
        self._centres[group] = unit(self._sums[group])
        self._discounts[group] = self._gallery.discount_of(self._centres[[group]])[0]
        return group


def _save_new(path: Path, data: bytes) -> Path:
    """Under `path`, or under path-2, path-3... if something else has that name."""
    names = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in count(1))
    free = next(
        p
        for p in names
        if not p.exists() or (p.stat().st_size == len(data) and p.read_bytes() == data)
    )
    if not free.exists():
        with atomic(free) as partial:
            partial.write_bytes(data)
    return free


def _jpeg(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=93)
    return buffer.getvalue()


def _font_file() -> Path:
    """Matplotlib's font covers more scripts than Pillow's, and is found without importing it."""
    spec = importlib.util.find_spec("matplotlib")
    assert spec
    return Path(str(spec.origin)).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf"
