"""What the benchmarks share: their options, running fewface and its peers, and printing."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fewface.config import WORKFLOW, load_config
from fewface.files import digest, write_json
from fewface.recognize.enrolment import Shards
from fewface.workflow.graph import Step
from fewface.workflow.plan import Plan

FEWFACE = (sys.executable, "-m", "fewface")


@dataclass(frozen=True)
class Bench:
    lfw: Path
    weights: Path
    backbone: str
    work: Path
    face_recognition_python: str | None
    parts: list[str]

    @classmethod
    def from_arguments(cls, description: str, parts: Iterable[str]) -> "Bench":
        parser = argparse.ArgumentParser(description=description)
        for name, help_text in (
            ("lfw", "an LFW folder"),
            ("weights", "FaceNet's"),
            ("work", "scratch"),
        ):
            parser.add_argument(
                f"--{name}", type=lambda p: Path(p).resolve(), required=True, help=help_text
            )
        parser.add_argument("--backbone", default="facenet-casia")
        parser.add_argument("--face-recognition-python", help="a Python that has face_recognition")
        parser.add_argument("--parts", nargs="+", choices=list(parts), default=list(parts))
        bench = cls(**vars(parser.parse_args()))
        bench.work.mkdir(parents=True, exist_ok=True)
        return bench

    def settings(self, **more: Any) -> dict[str, Any]:
        return {
            "lfw": str(self.lfw),
            "backbone": self.backbone,
            "weights": str(self.weights),
            **more,
        }

    def workflow(self, name: str, **settings: Any) -> list[str]:
        """The command that runs the workflow in a folder of its own."""
        write_json(self.work / f"{name}.json", self.settings(**settings))
        return [
            *(sys.executable, "-m", "snakemake", "--snakefile", str(WORKFLOW / "Snakefile")),
            *("--cores", "all", "--resources", "gpu=1", "--directory", str(self.work / name)),
            *("--configfile", str(self.work / f"{name}.json")),
        ]

    def run(self, name: str, **settings: Any) -> "Run":
        timed(self.workflow(name, **settings))
        with chdir(self.work / name):
            plan = Plan(load_config(self.settings(**settings)))
        evaluation = plan.only("evaluate")
        return Run(self.work / name, evaluation, plan.making(evaluation.inputs["variants"][0]))

    def peer_command(self, tool: str, paths: Sequence[str]) -> tuple[list[str], Path]:
        stem = self.work / "peers" / f"{tool}-{digest(list(paths))}"
        stem.parent.mkdir(exist_ok=True)
        listing, output = stem.with_suffix(".txt"), stem.with_suffix(".npz")
        listing.write_text("\n".join(paths))
        python = self.face_recognition_python if tool == "face_recognition" else sys.executable
        script = Path(__file__).with_name("peers.py")
        return [str(part) for part in (python, script, tool, listing, output, self.weights)], output

    def peer_embeddings(self, tool: str, paths: Sequence[str]) -> np.ndarray:
        command, output = self.peer_command(tool, paths)
        if not output.exists():
            timed(command)
        return np.load(output)["rows"]


@dataclass(frozen=True)
class Run:
    folder: Path
    evaluation: Step
    generation: Step

    def paths(self, name: str) -> list[Path]:
        return [self.folder / path for path in self.evaluation.inputs.get(name, [])]

    def shards(self, prefix: str = "") -> Shards:
        return Shards(*(self.paths(prefix + name) for name in Shards.__match_args__))


def timed(command: Sequence[object], **environment: str) -> tuple[float, float]:
    """The whole process: its seconds, and the peak memory of it or any child in GB."""
    if "face_recognition" in command:
        environment |= {"OPENBLAS_NUM_THREADS": "1"}  # it runs a process on each core
    start = time.perf_counter()
    with subprocess.Popen(
        list(map(str, command)),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env=os.environ | environment,
    ) as process:
        assert process.stderr
        complaints = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(complaints.decode()[-3000:])
    return time.perf_counter() - start, usage.ru_maxrss / 2 ** (
        30 if sys.platform == "darwin" else 20
    )


def print_table(title: str, rows: Sequence[Mapping[str, Any]]) -> None:
    columns = list(dict.fromkeys(column for row in rows for column in row))

    def cell(value: Any) -> str:
        return (
            ""
            if value is None
            else f"{value:.2f}"
            if isinstance(value, float | np.floating)
            else str(value)
        )

    lines = [
        columns,
        ["---"] * len(columns),
        *([cell(row.get(c)) for c in columns] for row in rows),
    ]
    print(f"\n### {title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)
