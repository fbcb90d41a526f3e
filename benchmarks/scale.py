"""Fine-tuning, calibration and lookup with 100,000 synthetic people. usage: scale.py HEAD OUT"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fewface.arrays import Floats, blocks, unit
from fewface.augment.verification import Variants
from fewface.backbones.embedding_table import Embedded
from fewface.config import load_config
from fewface.files import write_json
from fewface.recognize.calibration import Evidence
from fewface.recognize.head import Head, finetune
from fewface.records import load_record

PEOPLE, LOOKS = 100_000, np.repeat(2, 3)  # three masks each, as in everyday.yaml


def main(head_file: str, output: str) -> None:
    head, random = load_record(Path(head_file), Head), np.random.default_rng(0)
    basis = np.linalg.pinv(head.space.projections[0])

    def directions(count: int) -> Floats:
        return unit(random.standard_normal((count, len(basis)), np.float32) @ basis)

    places = np.arange(PEOPLE)
    photos = Embedded([f"person {i}" for i in places], places, directions(PEOPLE), places)

    def variants() -> Iterator[Variants]:
        for shard in blocks(PEOPLE, 2000):
            sources = places[shard].repeat(len(LOOKS))
            vectors = unit(photos.vectors[sources] + 0.4 * directions(len(sources)))
            yield Variants(vectors, sources, np.resize(LOOKS, len(sources)))

    start = time.perf_counter()
    gallery = finetune(head, photos, variants(), load_config().finetune)
    tuned = time.perf_counter()
    threshold = Evidence.gather(gallery).calibrate(0.01).threshold
    calibrated = time.perf_counter()
    for face in unit(photos.vectors[:200] + directions(200))[:, None]:
        list(gallery.settled_scores(face, face.__getitem__, threshold))
    lookup = (time.perf_counter() - calibrated) / 200
    seconds = {"fine-tuning (s)": tuned - start, "calibration (s)": calibrated - tuned}
    write_json(Path(output), {"people": PEOPLE, **seconds, "lookup (ms)": 1000 * lookup})


if __name__ == "__main__":
    main(*sys.argv[1:])
