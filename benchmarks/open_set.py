"""The protocol lfw-open, and smaller galleries drawn from it."""

from itertools import groupby
from pathlib import Path

import numpy as np

from benchmarks import inputs
from benchmarks.bench import Bench, print_table
from benchmarks.collection import OURS, PEER, PLAIN, Collection, Trial, rates

COLUMNS = ("rank_1", "dir_at_1", "coverage_at_99", "named", "misnamed", "false_accepts")
GALLERIES = {1: 100, 5: 60, 20: 30, 250: 10}  # how many are drawn of each size


def protocol(bench: Bench) -> Trial:
    enrolled = inputs.role(bench.lfw, "enrolled")
    tests = groupby(inputs.role(bench.lfw, "test"), lambda file: Path(file).parent)
    others = {person: list(files) for person, files in tests}
    probes = [others.pop(Path(file).parent) for file in enrolled]
    return Trial([[file] for file in enrolled], probes, [file for (file,) in others.values()])


def lfw_open(bench: Bench) -> None:
    run, trial = bench.lfw_open(), protocol(bench)
    lfw, metrics = Collection(bench, run), run.metrics
    figures = {
        OURS: metrics["test"]["fewface"],
        PEER: lfw.outcomes(trial)[PEER].summary(),
        f"{PEER} at its fastest": Collection(bench, run, 160).outcomes(trial)[PEER].summary(),
        PLAIN: metrics["test"]["baseline"],
    }
    if bench.facenet:
        on_facenet = bench.run("lfw-open-facenet", protocol="lfw-open", **bench.on_facenet())
        figures["fewface on FaceNet"] = on_facenet.metrics["test"]["fewface"]
    _print(f"lfw-open; the embeddings score {metrics['lfw_pairs']} on LFW's pairs", figures)
    print_table(
        "lfw-open at other rates",
        [{"false_accept_rate": str(r)} | _counted(lfw, trial, r) for r in (0.1, 0.01, 0.001)],
    )
    print_table(
        f"More photos a person, on {metrics['shots'][0]['probes']} probes",
        [
            {"photos": row["photos_a_person"]}
            | {
                f"{s} {c}": row[s][c]
                for s in ("fewface", "baseline")
                for c in (COLUMNS[0], COLUMNS[3], COLUMNS[5])
            }
            for row in metrics["shots"]
        ],
    )


def whole_chain(bench: Bench) -> None:
    metrics = bench.run("lfw-open-chain", whole_chain=True, protocol="lfw-open").metrics
    _print("lfw-open by the whole chain", {OURS: metrics["test"]["fewface"]})
    print_table("Its variants", [{"kind": k} | row for k, row in metrics["variants"].items()])


def small_galleries(bench: Bench) -> None:
    lfw, everyone = Collection(bench, bench.lfw_open()), protocol(bench)
    random, rows = np.random.default_rng(0), []
    for size, count in GALLERIES.items():
        drawn = (random.choice(len(everyone.gallery), size, replace=False) for _ in range(count))
        trials = (
            Trial(
                [everyone.gallery[p] for p in people],
                [everyone.probes[p] for p in people],
                everyone.strangers,
            )
            for people in drawn
        )
        rows.append({"people": size} | rates([lfw.outcomes(trial) for trial in trials]))
    print_table("Random galleries from lfw-open", rows)


def _counted(lfw: Collection, trial: Trial, rate: float) -> dict[str, object]:
    ours = lfw.outcomes(trial, rate)[OURS]
    summary, accepted = ours.summary(), int(ours.named[~ours.is_probe].sum())
    return {column: summary[column] for column in COLUMNS[3:]} | {"strangers named": accepted}


def _print(title: str, figures: dict[str, dict]) -> None:
    print_table(title, [{"": s} | {c: each[c] for c in COLUMNS} for s, each in figures.items()])
