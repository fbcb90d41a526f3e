"""Photos to embeddings with another tool, as its own process. It imports nothing of fewface.

usage: peers.py TOOL LIST OUT.npz [FACENET_WEIGHTS]

LIST has a path on each line. A photo without a face gets a row of NaN.
"""

import multiprocessing
import sys
import time
from itertools import groupby
from pathlib import Path

import numpy as np
from PIL import Image

PIXELS_A_BATCH = 50_000_000  # 32 photos of 12 megapixels would not fit in a laptop


def facenet_pytorch(paths: list[str], weights: str, **options: int) -> list[np.ndarray]:
    import torch
    from facenet_pytorch import MTCNN, InceptionResnetV1

    detector, network = MTCNN(**options), InceptionResnetV1().eval()
    state = torch.load(weights, weights_only=True)
    network.load_state_dict({k: v for k, v in state.items() if not k.startswith("logits.")})
    rows = []
    for size, group in groupby(paths, lambda path: Image.open(path).size):
        alike, batch = list(group), min(32, max(1, PIXELS_A_BATCH // (size[0] * size[1])))
        for start in range(0, len(alike), batch):
            with torch.inference_mode():
                photos = [Image.open(path).convert("RGB") for path in alike[start : start + batch]]
                # Calling the detector itself fails on a batch with a faceless photo in it.
                crops = detector.extract(photos, detector.detect(photos)[0], None)
                faces = [crop.view(-1, 3, 160, 160) for crop in crops if crop is not None]
                parts = [network(part) for part in torch.cat(faces).split(32)] if faces else []
            vectors = iter(torch.cat(parts).split([len(each) for each in faces]) if faces else ())
            rows += [np.full(512, np.nan) if c is None else next(vectors)[0].numpy() for c in crops]
    return rows


def face_recognition_one(path: str) -> np.ndarray:
    import face_recognition

    found = face_recognition.face_encodings(face_recognition.load_image_file(path))
    return found[0] if found else np.full(128, np.nan)


def call_seconds(paths: list[str], weights: str) -> list[float]:
    """One photo at a time, on networks that are already loaded."""
    import torch
    from facenet_pytorch import MTCNN, InceptionResnetV1

    detector, network = MTCNN(min_face_size=60), InceptionResnetV1().eval()
    network.load_state_dict(torch.load(weights, weights_only=True), strict=False)
    seconds = []
    for path in paths:
        start = time.perf_counter()
        with torch.inference_mode():
            if (crop := detector(Image.open(path))) is not None:
                network(crop[None])
        seconds.append(time.perf_counter() - start)
    return seconds


def main(tool: str, listing: str, output: str, weights: str = "") -> None:
    paths = Path(listing).read_text().splitlines()
    if tool == "face_recognition":
        with multiprocessing.Pool() as pool:
            rows = pool.map(face_recognition_one, paths, chunksize=1)
    elif tool == "facenet-pytorch-calls":
        rows = call_seconds(paths, weights)
    else:
        options = {
            "facenet-pytorch": {},
            "facenet-pytorch-best": {"min_face_size": 60},
            "facenet-pytorch-best-all-faces": {"min_face_size": 60, "keep_all": True},
        }
        rows = facenet_pytorch(paths, weights, **options[tool])
    np.savez(output, rows=np.array(rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
