"""Photos to embeddings with InsightFace, as its own process. It imports nothing of fewface.

usage: peers.py TOOL LIST OUT.npz WEIGHTS

LIST has a path on each line. OUT has `rows`, the embedding of each photo's main face or else NaN,
and the `boxes` of all faces, each after its photo's place in LIST. WEIGHTS is a folder with the
detector and the recogniser.

TOOL is `insightface`, at its defaults; `insightface-SIZE`, at its best: a process with one thread
on each core, detecting at SIZE alone (0 is its default sizes); or `insightface-calls`, for the
seconds of each call.
"""

import multiprocessing
import sys
import time
from pathlib import Path

import numpy as np

Found = tuple[np.ndarray, np.ndarray]  # the main face's embedding, and every box
analysis = None  # this process's InsightFace


def start_insightface(weights: str, size: int | None = None, threads: int = 0) -> None:
    import cv2
    import onnxruntime
    from insightface.app import FaceAnalysis
    from threadpoolctl import threadpool_limits

    global analysis
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    if threads:
        cv2.setNumThreads(threads)
        threadpool_limits(threads)
    analysis = FaceAnalysis(weights, **({"sess_options": options} if threads else {}))
    analysis.prepare(ctx_id=0, **({"det_size": (size, size)} if size else {}))


def insightface_one(path: str) -> Found:
    import cv2

    photo = cv2.imread(path)
    faces = analysis.get(photo)
    boxes = np.array([face.bbox for face in faces]).reshape(-1, 4)
    if not faces:
        return np.full(512, np.nan), boxes
    # Large and central, as InsightFace itself picks one face.
    off_centre = (boxes[:, :2] + boxes[:, 2:] - photo.shape[1::-1]) / 2
    worth = (boxes[:, 2:] - boxes[:, :2]).prod(1) - 2 * (off_centre**2).sum(1)
    return faces[worth.argmax()].normed_embedding, boxes


def insightface(paths: list[str], weights: str, size: int | None) -> list[Found]:
    if size is None or len(paths) < 8:  # a pool would only slow its start
        start_insightface(weights, size)
        return list(map(insightface_one, paths))
    with multiprocessing.Pool(None, start_insightface, (weights, size, 1)) as pool:
        return pool.map(insightface_one, paths, chunksize=max(1, len(paths) // 100))


def call_seconds(paths: list[str], weights: str) -> list[float]:
    """One photo at a time, on networks that are already loaded."""
    start_insightface(weights, 160)
    seconds = []
    for path in paths:
        start = time.perf_counter()
        insightface_one(path)
        seconds.append(time.perf_counter() - start)
    return seconds


def main(tool: str, listing: str, output: str, weights: str) -> None:
    paths = Path(listing).read_text().splitlines()
    if tool == "insightface-calls":
        np.savez(output, rows=call_seconds(paths, weights))
    else:
        size = int(tool.split("-")[1]) if "-" in tool else None
        rows, boxes = zip(*insightface(paths, weights, size), strict=True)
        places = np.arange(len(paths)).repeat([len(each) for each in boxes])
        np.savez(output, rows=rows, boxes=np.column_stack([places, np.vstack(boxes)]))


if __name__ == "__main__":
    main(*sys.argv[1:])
