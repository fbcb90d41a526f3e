"""Photos that lie on their side or upside down, with no tag to say so."""

import zlib
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks import inputs
from benchmarks.bench import Bench, print_table
from benchmarks.collection import Collection, Trial, rates
from benchmarks.hard_faces import SETS, halves, people_of
from fewface import Recognizer
from fewface.arrays import Pixels
from fewface.files import digest
from fewface.photos.reading import read


def _turned(file: str) -> Pixels:
    """By one, two or three quarters."""
    return np.rot90(read(file).pixels, 1 + zlib.crc32("/".join(Path(file).parts[-2:]).encode()) % 3)


def sideways(bench: Bench) -> None:
    (folder := bench.work / "sideways-files").mkdir(exist_ok=True)
    files = [file for name in SETS for photos in people_of(bench, name) for file in photos]
    lying = {file: str(folder / f"{digest(file)}.png") for file in files}
    for file, copy in lying.items():
        if not Path(copy).exists():
            Image.fromarray(_turned(file)).save(copy, compress_level=1)
    photos, rows = Collection.of(bench, "sideways", [*files, *lying.values()]), []
    for name in SETS:
        upright = list(halves(people_of(bench, name)))
        every = list(halves([[lying[file] for file in own] for own in people_of(bench, name)]))
        tested = [
            Trial(a.gallery, b.probes, b.strangers) for a, b in zip(upright, every, strict=True)
        ]
        for turned, trials in (
            ("none", upright),
            ("the probes and strangers", tested),
            ("all", every),
        ):
            rows.append({"set": name, "turned": turned} | rates(list(map(photos.outcomes, trials))))
    print_table("Turned photos", rows)


def sideways_lfw(bench: Bench) -> None:
    recognizer, files = Recognizer.load(bench.lfw_open().model), inputs.role(bench.lfw, "test")
    people = np.array([Path(file).parent.name for file in files])
    is_probe, rows = np.isin(people, recognizer.names), []
    for turned, photos in (("none", files), ("the probes and strangers", map(_turned, files))):
        results = recognizer.identify_many(photos, main_face=True)
        names = np.array([(r.matches and r.matches[0].name) or "" for r in results])
        named, accepted = (names == people)[is_probe].mean(), (names != "")[~is_probe].mean()
        rows.append({"turned": turned, "named": 100 * named, "false accepts": 100 * accepted})
    print_table("Turned photos of lfw-open", rows)
