"""CelebA's attribute labels, in the text form of its authors or as Kaggle's CSV."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePath

import numpy as np

from fewface.arrays import Ints
from fewface.errors import UsageError

ATTRIBUTES = (
    "5_o_Clock_Shadow",
    "Arched_Eyebrows",
    "Attractive",
    "Bags_Under_Eyes",
    "Bald",
    "Bangs",
    "Big_Lips",
    "Big_Nose",
    "Black_Hair",
    "Blond_Hair",
    "Blurry",
    "Brown_Hair",
    "Bushy_Eyebrows",
    "Chubby",
    "Double_Chin",
    "Eyeglasses",
    "Goatee",
    "Gray_Hair",
    "Heavy_Makeup",
    "High_Cheekbones",
    "Male",
    "Mouth_Slightly_Open",
    "Mustache",
    "Narrow_Eyes",
    "No_Beard",
    "Oval_Face",
    "Pale_Skin",
    "Pointy_Nose",
    "Receding_Hairline",
    "Rosy_Cheeks",
    "Sideburns",
    "Smiling",
    "Straight_Hair",
    "Wavy_Hair",
    "Wearing_Earrings",
    "Wearing_Hat",
    "Wearing_Lipstick",
    "Wearing_Necklace",
    "Wearing_Necktie",
    "Young",
)
_SPELLINGS = {name.lower(): name for name in ATTRIBUTES}
LABEL_FILES = [
    folder + "list_attr_celeba" + suffix for folder in ("", "Anno/") for suffix in (".txt", ".csv")
]
PHOTO_FOLDERS = ["img_align_celeba", "Img/img_align_celeba"]
VALUES = {"1": 1, "+1": 1, "1.0": 1, "-1": -1, "-1.0": -1, "−1": -1, "0": -1}


@dataclass(frozen=True)
class Labels:
    names: list[str]
    rows: dict[str, int]  # by the photo's file name without its suffix
    values: Ints  # [photos, names]: +1 or -1

    def of(self, photo: str) -> Ints:
        """All zeros for a photo that is not listed."""
        row = self.rows.get(PurePath(photo).stem)
        return np.zeros(len(self.names), np.int8) if row is None else self.values[row]


def locate(folder: Path) -> tuple[Path, Path]:
    """The label file and the photo folder in a CelebA folder."""
    found = []
    for choices in (LABEL_FILES, PHOTO_FOLDERS):
        found.append(next((folder / name for name in choices if (folder / name).exists()), None))
        if found[-1] is None:
            raise ValueError(f"{folder} holds none of {', '.join(choices)}")
    return found[0], found[1]  # type: ignore[return-value]


def read_labels(path: Path) -> Labels:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text: save it as that") from None
    header: list[str] = []
    rows: dict[str, int] = {}
    values: list[bytes] = []
    for number, line in enumerate(lines, 1):
        cells = re.findall(r"[^\s,;\"']+", line)
        if not cells or line.lstrip().startswith("#"):
            continue
        if not header:  # a count of photos or a title may come before it
            if any(cell.lower() in _SPELLINGS for cell in cells):
                # The CSV names its column of photos too.
                names = cells if cells[0].lower() in _SPELLINGS else cells[1:]
                if wrong := [name for name in names if name.lower() not in _SPELLINGS]:
                    raise UsageError(
                        f"{path}, line {number}: {wrong[0]!r} is not one of CelebA's attributes"
                    )
                header = [_SPELLINGS[name.lower()] for name in names]
            continue
        photo, *marks = cells
        if len(marks) != len(header):
            raise UsageError(
                f"{path}, line {number}: {len(marks)} labels for {len(header)} attributes"
            )
        if wrong := [mark for mark in marks if mark not in VALUES]:
            raise UsageError(f"{path}, line {number}: {wrong[0]!r} is neither 1 nor -1")
        row = np.array([VALUES[mark] for mark in marks], np.int8).tobytes()
        first = rows.setdefault(PurePath(photo).stem, len(values))
        values.append(row)
        if values[first] != row:
            raise UsageError(f"{path}, line {number}: {photo} was labelled differently above")
    if not values:
        raise UsageError(f"{path} holds no attribute names with rows of labels under them")
    return Labels(header, rows, np.frombuffer(b"".join(values), np.int8).reshape(len(values), -1))
