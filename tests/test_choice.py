"""Which faces of a person's folder are enrolled. A capital could be who the photo is of.

A to D are plainly different people. Y is A at another age, and so is Z, who is also enrolled
under another name. P is too blurred to resemble anyone.
"""

import cv2
import numpy as np
import pytest
from PIL import Image
from support.hardware import CPU
from support.pictures import portrait

from fewface.arrays import unit
from fewface.faces.framing import Framing
from fewface.faces.pinning import pin_detector
from fewface.faces.quality import flaw_of
from fewface.faces.scan import Scanner
from fewface.recognize.choice import choose_faces
from fewface.recognize.limits import Limits
from fewface.tables import read_column, write_table

VECTORS = dict(zip("abcdpyz", np.eye(8), strict=False))
VECTORS |= {face: unit(VECTORS[face] + 0.25 * VECTORS["a"]) for face in "yz"}
LIMITS = Limits(same_person=1.1, two_people=0.1, reference=np.eye(8)[[7] * 5])


def choose(folder, photos):
    faces = np.array([*photos.replace(" ", ""), "Z"])
    table = {
        "key": [f"face{index}" for index in range(len(faces))],
        "name": ["someone"] * (len(faces) - 1) + ["another"],
        "photo": [f"/photos/{index}.jpg" for index in range(len(faces))],
        "problem": [""] * len(faces),
        "flaw": np.where(faces == "P", "blurred", ""),
        "rank": [rank for photo in (*photos.split(), "Z") for rank in range(len(photo))],
        "contender": np.char.isupper(faces),
        "vector": [VECTORS[face.lower()] for face in faces],
    }
    write_table(given := folder / "faces.h5", [table])
    choices = folder / "choices.h5"
    choose_faces([given], [given], LIMITS, choices)
    chosen, skipped, doubts = (
        read_column([choices], c)[:-1] for c in ("chosen", "skipped", "doubt")
    )
    return "".join(faces[:-1][chosen]), list(skipped), doubts


@pytest.mark.parametrize(
    ("photos", "enrolled", "doubted"),
    [
        ("A", "A", 0),
        ("Ab", "A", 0),
        ("AB", "", 0),
        ("A BA", "AA", 0),
        ("A Ba", "Aa", 0),
        ("A BC", "A", 0),
        ("A B", "", 2),
        ("A A B B", "", 4),
        ("A B C", "", 3),
        ("Ac Ad B", "AA", 1),
        ("B B A A A", "AAA", 2),
        ("A Y", "AY", 1),
        ("A A Y", "AAY", 1),
        ("A Y B", "AY", 2),
        ("A Z", "A", 1),
        ("Z A", "A", 2),
        ("A A Z", "AA", 1),
        ("P", "P", 1),
        ("P A", "A", 0),
        ("P P A", "A", 0),
    ],
)
def test_choice(tmp_path, photos, enrolled, doubted):
    chosen, skipped, doubts = choose(tmp_path, photos)
    assert (chosen, (doubts != "").sum()) == (enrolled, doubted)
    assert len(chosen) + np.count_nonzero(skipped) == len(photos.split())


def test_a_conflict_names_the_other_file(tmp_path):
    first, second = choose(tmp_path, "A B")[1]
    assert "someone other than 1.jpg" in first
    assert "someone other than 0.jpg" in second


@pytest.mark.parametrize(
    ("change", "flaw"),
    [
        (lambda pixels: pixels, ""),
        (lambda pixels: pixels // 3, ""),
        (lambda pixels: pixels // 10, "dark"),
        (lambda pixels: cv2.GaussianBlur(pixels, (0, 0), 11), "blurred"),
        (lambda pixels: cv2.resize(pixels, None, fx=0.1, fy=0.1, interpolation=3), "small"),
    ],
)
@pytest.mark.parametrize("framing", [Framing(), Framing(by_landmarks=True)], ids=["box", "points"])
def test_flaws(weights, photo, framing, change, flaw):
    scanner = Scanner(pin_detector("scrfd", weights["scrfd"], CPU), framing, CPU)
    sound = np.asarray(portrait(photo(1, 1)).convert("RGB").resize((440, 508), Image.BICUBIC))
    (scan,) = scanner.scan([change(sound)])
    assert flaw_of(scan.faces[0].crop, scan.faces[0].box) == flaw
