"""What the benchmarks share: their options, running fewface and its peer, and printing."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fewface.config import load_config, read_yaml
from fewface.files import WORKFLOW, digest, read_json, write_json
from fewface.recognize.enrolment import Shards
from fewface.schema import Config

FEWFACE = (sys.executable, "-m", "fewface")


@dataclass(frozen=True)
class Bench:
    data: Path
    weights: Path
    facenet: Path | None
    work: Path
    parts: list[str]

    @classmethod
    def from_arguments(cls, description: str, parts: Iterable[str]) -> "Bench":
        parser = argparse.ArgumentParser(description=description)
        for name, help_text in (
            ("data", "the photo sets, laid out as docs/results.md says"),
            ("weights", "a folder with InsightFace's small detector and recogniser alone"),
            ("work", "scratch"),
            ("facenet", "the CASIA-WebFace FaceNet's weights, for its rows"),
        ):
            parser.add_argument(
                f"--{name}",
                type=lambda path: Path(path).resolve(),
                required=name != "facenet",
                help=help_text,
            )
        parser.add_argument("--parts", nargs="+", choices=list(parts), default=list(parts))
        bench = cls(**vars(parser.parse_args()))
        bench.work.mkdir(parents=True, exist_ok=True)
        return bench

    @property
    def lfw(self) -> Path:
        return self.data / "lfw"

    def settings(self, whole_chain: bool = False, **more: Any) -> dict[str, Any]:
        """Those of `fewface enroll`, or with `whole_chain` those of plain `snakemake`."""
        (recogniser,), (detector,) = (self.weights.glob(p) for p in ("w600k*.onnx", "*500m*.onnx"))
        sources = {
            "lfw": str(self.lfw),
            "fairface": str(self.data / "fairface" / "reference"),
            "weights": {"arcface-small": str(recogniser), "scrfd": str(detector)},
        }
        everyday = {} if whole_chain else read_yaml(WORKFLOW / "configs" / "everyday.yaml")
        return everyday | sources | more

    def on_facenet(self) -> dict[str, Any]:
        return {"backbone": "facenet-casia", "weights": str(self.facenet)}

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
        return Run(self.work / name, load_config(self.settings(**settings)))

    def lfw_open(self) -> "Run":
        return self.run("lfw-open", protocol="lfw-open")

    def peer_command(self, tool: str, paths: Sequence[str]) -> tuple[list[str], Path]:
        stem = self.work / "peers" / f"{tool}-{digest(list(paths))}"
        stem.parent.mkdir(exist_ok=True)
        listing, output = stem.with_suffix(".txt"), stem.with_suffix(".npz")
        listing.write_text("\n".join(paths))
        parts = (sys.executable, Path(__file__).with_name("peers.py"), tool, listing, output)
        return [*map(str, parts), str(self.weights)], output

    def peer(self, paths: Sequence[str], size: int = 0) -> Mapping[str, np.ndarray]:
        """What InsightFace sees in these photos, detecting at `size` or else as by default."""
        command, output = self.peer_command(f"insightface-{size}", paths)
        if not output.exists():
            timed(command)
        return dict(np.load(output))


@dataclass(frozen=True)
class Run:
    folder: Path
    config: Config

    @property
    def model(self) -> Path:
        return self.folder / "results" / "model.h5"

    @property
    def metrics(self) -> dict[str, Any]:
        return read_json(self.folder / "results" / "metrics.json")

    @property
    def stages(self) -> Path:
        return self.folder / "results" / "stages" / "recognizer"

    def shards(self, photos: str = "photos") -> Shards:
        def tables(rule: str) -> list[Path]:
            found = self.stages.glob(f"{rule}/{photos}-*.h5")
            return sorted(found, key=lambda path: (len(path.name), path.name))

        choices = [self.stages / "choices.h5"] if photos == "photos" else []
        return Shards(
            tables("align"), tables("embed"), choices, tables("generate"), tables("verify")
        )


def timed(command: Sequence[object], **environment: str) -> tuple[float, float]:
    """The whole process: its seconds, and the peak memory of it or any child in GB."""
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
