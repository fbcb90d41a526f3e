"""Which faces of a person's folder are enrolled. A capital could be who the photo is of."""

import numpy as np
import pytest

from fewface.backbones.choice import choose_faces
from fewface.backbones.registry import BACKBONES
from fewface.backbones.weights import Pinned
from fewface.tables import read_column, write_table


@pytest.mark.parametrize(
    ("photos", "enrolled", "doubted"),
    [
        ("A", "A", 0),
        ("Ab", "A", 0),
        ("AB", "", 0),
        ("A BA", "AA", 0),
        ("A Ba", "Aa", 0),
        ("A BC", "A", 0),
        ("A B", "AB", 1),
        ("Ac Ad B", "AA", 1),
        ("B B A A A", "AAA", 2),
    ],
)
def test_choice(tmp_path, photos, enrolled, doubted):
    faces = np.array(list(photos.replace(" ", "")))
    table = {
        "key": faces,
        "name": ["someone"] * len(faces),
        "problem": [""] * len(faces),
        "rank": [rank for photo in photos.split() for rank in range(len(photo))],
        "contender": np.char.isupper(faces),
        "vector": np.eye(4)[["abcd".index(face.lower()) for face in faces]],
    }
    write_table(given := tmp_path / "faces.h5", [table])
    backbone = Pinned(BACKBONES["facenet-casia"], "", "", 4)
    choose_faces(given, given, [backbone], 1.1, choices := tmp_path / "choices.h5")
    assert "".join(faces[read_column([choices], "chosen")]) == enrolled
    assert (read_column([choices], "doubt") != "").sum() == doubted
