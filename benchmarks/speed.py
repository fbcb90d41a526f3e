"""Every feature through every interface, whole process included, beside its peer in one run."""

import csv
import shutil
import sys
import time
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks import inputs, plain, scale
from benchmarks.bench import FEWFACE, Bench, print_table, timed
from fewface import Recognizer
from fewface.files import read_json
from fewface.photos.listing import find_photos

FROM_PYTHON = (
    "import sys; from fewface import Recognizer; "
    "list(Recognizer.load(sys.argv[1]).identify_many(sys.argv[2:]))"
)
SLOW_PEER_SHARE = 8  # the peers that are not the one to beat get this fraction of the photos


def model(bench: Bench) -> Path:
    return bench.run("lfw-open", protocol="lfw-open").folder / "results" / "model.h5"


def identify(bench: Bench) -> None:
    file, tests, rows_file = model(bench), inputs.role(bench.lfw, "test"), bench.work / "rows.csv"
    sets = {
        "2,000 LFW photos": tests[:2000],
        "24 of 12 megapixels": inputs.large_photos(bench.work / "large", tests[-24:]),
        "40 groups of twelve": inputs.group_photos(bench.work / "groups", tests[-480:]),
    }
    rows = []
    for label, photos in sets.items():
        best = "facenet-pytorch-best" + ("-all-faces" if "groups" in label else "")
        rates = {
            "command": len(photos)
            / timed([*FEWFACE, "identify", file, *photos, "--csv", rows_file])[0],
            "Python": len(photos) / timed([sys.executable, "-c", FROM_PYTHON, file, *photos])[0],
            "facenet-pytorch at its best": len(photos)
            / timed(bench.peer_command(best, photos)[0])[0],
        }
        few = photos[: len(photos) // SLOW_PEER_SHARE]
        rates["its defaults"] = len(few) / timed(bench.peer_command("facenet-pytorch", few)[0])[0]
        if bench.face_recognition_python:
            rates["face_recognition"] = (
                len(few) / timed(bench.peer_command("face_recognition", few)[0])[0]
            )
        with rows_file.open() as found:
            faces = [row["photo"] for row in csv.DictReader(found) if row["face"]]
        ratio = rates["command"] / rates["facenet-pytorch at its best"]
        rows.append(
            {
                "input": label,
                **rates,
                "ratio": ratio,
                "faces": len(faces),
                "in photos": len(set(faces)),
            }
        )
    print_table("Photos a second", rows)


def latency(bench: Bench) -> None:
    file, photos = model(bench), inputs.role(bench.lfw, "test")[-200:]
    cold = {
        "identify one photo, cold (s)": ([*FEWFACE, "identify", file, photos[0]], photos[:1]),
        "verify two photos, cold (s)": ([*FEWFACE, "verify", file, *photos[:2]], photos[:2]),
    }
    seconds = {
        label: [
            median(timed(c)[0] for _ in range(3))
            for c in (ours, bench.peer_command("facenet-pytorch-best", files)[0])
        ]
        for label, (ours, files) in cold.items()
    }
    recognizer, calls = Recognizer.load(file), []
    for photo in photos:
        start = time.perf_counter()
        recognizer.identify(photo)
        calls.append(time.perf_counter() - start)
    command, output = bench.peer_command("facenet-pytorch-calls", photos)
    timed(command)
    seconds["a call on a loaded model (ms)"] = [
        1000 * median(calls),
        1000 * median(np.load(output)["rows"]),
    ]
    rows = [
        {"median": k, "fewface": ours, "facenet-pytorch": peer, "ratio": peer / ours}
        for k, (ours, peer) in seconds.items()
    ]
    print_table("One photo at a time", rows)


def training(bench: Bench) -> None:
    run = bench.run("lfw-open", protocol="lfw-open")
    seconds = {
        "a VAE step (ms)": plain.vae_step(run),
        "a face's variants, made and verified (ms)": plain.variants(run),
    }
    rows = [
        {"work": k, "fewface": 1000 * a, "plain eager fp32": 1000 * b, "ratio": b / a}
        for k, (a, b) in seconds.items()
    ]
    print_table("Training and generation", rows)


def enrolment(bench: Bench) -> None:
    model(bench)
    files, rows = inputs.role(bench.lfw, "enrolled"), []
    for folder in ("fifty", "hundreds"):
        shutil.rmtree(bench.work / folder, ignore_errors=True)
    cases = (
        ("50 people, reference cached", "fifty", 50),
        ("500 people, reference cached", "hundreds", 500),
        ("500 people, nothing changed", "hundreds", 500),
        ("one more person", "hundreds", 501),
    )
    for label, name, count in cases:
        seconds, memory = timed(_enroll(bench, name, files[:count]))
        rows.append({"fewface enroll": label, "seconds": seconds, "GB": memory})
    seconds, memory = timed(bench.workflow("hundreds", photos=str(bench.work / "hundreds-photos")))
    rows.append(
        {"fewface enroll": "nothing changed, by plain snakemake", "seconds": seconds, "GB": memory}
    )
    print_table("Enrolment", rows)


def first_run(bench: Bench) -> None:
    for folder in ("first", "empty-cache"):
        shutil.rmtree(bench.work / folder, ignore_errors=True)
    command = _enroll(bench, "first", inputs.role(bench.lfw, "enrolled")[:50])
    seconds, memory = timed(command, FEWFACE_CACHE=str(bench.work / "empty-cache"))
    print_table("A first run", [{"people": 50, "seconds": seconds, "GB": memory}])


def many_people(bench: Bench) -> None:
    model(bench)
    # LFW has too few people, so each photo stands for one. With only three variants a face, the
    # part that is linear anyway cannot hide one that is not.
    few = {"generate": {"kinds": ["residual"], "strengths": [1]}}
    files, rows = list(find_photos(bench.lfw)), []
    for count in (1000, 10_000):
        shutil.rmtree(bench.work / f"many-{count}", ignore_errors=True)
        seconds, memory = timed(_enroll(bench, f"many-{count}", files[:count], **few))
        page = (bench.work / f"many-{count}" / "results" / "report.html").stat().st_size / 1e6
        rows.append({"people": count, "seconds": seconds, "GB": memory, "report MB": page})
    print_table("Many people", rows)


def synthetic(bench: Bench) -> None:
    head = bench.run("lfw-open", protocol="lfw-open").paths("head")[0]
    _, memory = timed([sys.executable, scale.__file__, head, bench.work / "scale.json"])
    print_table("Synthetic people", [read_json(bench.work / "scale.json") | {"GB": memory}])


def _enroll(bench: Bench, name: str, files: list[str], **settings: object) -> list[object]:
    photos = inputs.gallery(bench.work / f"{name}-photos", files)
    bench.workflow(name, **settings)
    return [
        *FEWFACE,
        "enroll",
        photos,
        "-o",
        bench.work / name,
        "--configfile",
        bench.work / f"{name}.json",
    ]


# A child's peak memory is at least this process's at the fork, so what loads networks comes last.
ORDER = (first_run, enrolment, synthetic, many_people, identify, latency, training)
PARTS = {part.__name__: part for part in ORDER}

if __name__ == "__main__":
    bench = Bench.from_arguments(__doc__, PARTS)
    for part in bench.parts:
        PARTS[part](bench)
