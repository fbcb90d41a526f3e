"""From a config to the steps of a run and its targets."""

import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from fewface.augment.kinds import COVERS, KINDS
from fewface.config import load_config
from fewface.errors import FewfaceError, UsageError
from fewface.files import cache_folder, sha256
from fewface.photos.datasets import LFW_PAIRS
from fewface.photos.listing import list_names
from fewface.settings import Config
from fewface.workflow.graph import Graph, Place, Step
from fewface.workflow.paper_lowshot import plan_paper_lowshot
from fewface.workflow.paper_vae import plan_paper_vae
from fewface.workflow.photo_sets import fetch
from fewface.workflow.sources import Source, forget_listings
from fewface.workflow.stages import Stages

RESULTS = Path("results")
PUBLISHED = {
    "recognizer": ("model.h5", "metrics.json", "report.html", "photos.csv"),
    "paper-vae": (
        "paper-vae/report.html",
        "paper-vae/ablation.csv",
        "paper-vae/sweep.csv",
        "paper-vae/verification.csv",
    ),
    "paper-lowshot": (
        "paper-lowshot/report.html",
        "paper-lowshot/ablation.csv",
        "paper-lowshot/gains.csv",
        "paper-lowshot/sweep.csv",
        "paper-lowshot/larger_set.csv",
        "paper-lowshot/validation.csv",
    ),
}


class Plan(Graph):
    def __init__(self, config: Config) -> None:
        super().__init__(config.private)
        if set(str(cache_folder())) & set("{}"):
            raise UsageError("FEWFACE_CACHE: Snakemake cannot use a path with { or } in it")
        self.config, self.cache = config, cache_folder()
        self.gpu = int(config.device != "cpu")
        forget_listings()
        stages = Stages(config, self, Place(RESULTS / "stages" / config.experiment))
        if config.experiment == "recognizer":
            # With the networks as targets, a run puts their weights back in an emptied cache.
            last = [_recognizer(stages), stages.detector, *stages.backbones]
            _tuning(stages)
        elif config.experiment == "paper-vae":
            last = [plan_paper_vae(stages), *stages.backbones]
        else:
            last = [plan_paper_lowshot(stages)]
        self.results = [str(RESULTS / name) for name in PUBLISHED[config.experiment]]
        self.targets = [str(step.path) for step in last]

    def for_every_job(self) -> dict[str, Any]:
        files = {name: str(file) for name, file in self.config.weights.items()}
        return {
            "device": self.config.device,
            "private": self.config.private,
            "weights_files": files,
        }

    def is_complete(self) -> bool:
        return all(Path(target).exists() for target in self.targets)

    def if_stale(self, rule: str) -> Callable[[Any], list[str]]:
        """An input for a rule whose results have fixed names, which is new if they are stale.

        Asked for such a result by name, Snakemake would not miss its fingerprinted sibling.
        """

        def newer_file(_: Any) -> list[str]:
            if self.only(rule).path.exists():
                return []
            file = Path(".snakemake", f"stale-{rule}")
            file.write_text(str(time.time_ns()))  # Snakemake compares small files by content too
            return [str(file)]

        return newer_file


def plan_or_exit(overrides: Mapping[str, Any]) -> Plan:
    try:
        return Plan(load_config(overrides))
    except FewfaceError as error:
        print(error.as_line(), file=sys.stderr)
        raise SystemExit(error.exit_status) from None


def _recognizer(stages: Stages) -> Step:
    config, graph, work = stages.config, stages.graph, stages.work
    enrolled = stages.enrolled.needs()
    # The model records the settings that made it, and no others.
    unrelated = {"test", "evaluate", "tune", "device", "threads", "align"}
    papers = {"experiment", "scale", "paper_vae", "paper_lowshot"}
    paths = {"photos", "reference", "fairface", "lfw", "vae_photos", "celeba", "weights"}
    made_with = config.model_dump(mode="json", exclude=unrelated | papers | paths)
    model = graph.add(
        "calibrate",
        work,
        "notes",
        enrolled
        | {"gallery": stages.gallery, "head": stages.head}
        | {"detector": stages.detector, "backbones": stages.backbones},
        ".json",
        where={"made_with": made_with},
        rate=config.false_accept_rate,
        reference_doubt=stages.reference_doubt,
    )

    needs = enrolled | {"notes": [model], "head": [stages.head]}
    pairs, download = _pairs(stages)
    if stages.sets.test:
        reference = stages.reference
        if (pairs or stages.learns_from_repeated) and stages.sets.repeated != reference.photos:
            faces = reference.faces + stages.repeated.faces
            embeddings = reference.embeddings + stages.repeated.embeddings
            reference = replace(reference, faces=faces, embeddings=embeddings)
        needs |= stages.embedded(stages.sets.test).needs("test_") | reference.needs("reference_")
        needs |= {"vae_faces": stages.vae_faces if stages.uses_vae else [], "download": download}
    metrics = graph.add(
        "evaluate",
        work,
        "done",
        needs,
        ".txt",
        content=pairs and not download and sha256(pairs),
        where={"pairs": pairs},
        folders=list_names(config.photos) if config.photos else [],
        is_protocol=bool(config.protocol),
        shots=config.evaluate.shots,
        finetune=config.finetune,
    )
    return graph.add("report", work, "done", enrolled | {"evaluated": [metrics]}, ".txt")


def _pairs(stages: Stages) -> tuple[Path | None, list[Step]]:
    config = stages.config
    if not config.protocol or config.protocol_share < 1:
        return None, []
    if config.evaluate.pairs:
        return config.evaluate.pairs, []
    if not config.lfw:
        return LFW_PAIRS.path, [fetch(stages.graph, LFW_PAIRS)]
    nearby = (folder / LFW_PAIRS.file for folder in (config.lfw, config.lfw.parent))
    return next(filter(Path.is_file, nearby), None), []


def _tuning(stages: Stages) -> Step:
    config = stages.config
    pictured = tuple(kind for kind in KINDS if kind != "hallucination")
    everything = config.generate.model_copy(update={"kinds": pictured, "picture_side": 0})
    loners = -(-config.tune.distractors // len(stages.repeated.faces))
    players = stages.varied(stages.repeated, everything, first=(config.tune.photos, loners))
    needs = players.needs() | stages.covered_reference(COVERS).needs("cohort_")
    if config.tune.bare_photos and config.tune.covered_photos:
        bare = stages.sets.listed("bare_photos", Source(config.tune.bare_photos))
        covered = stages.sets.listed("covered_photos", Source(config.tune.covered_photos))
        every_photo = (sys.maxsize, None)
        needs |= stages.varied(stages.embedded(bare), everything, every_photo).needs("bare_")
        needs |= stages.embedded(covered).needs("covered_")
    return stages.graph.add(
        "tune",
        stages.work,
        "done",
        needs | {"backbones": stages.backbones, "limits": stages.limits},
        ".txt",
        settings=config.tune,
        kinds=config.generate.kinds,
        hallucination=config.hallucination,
        verify=config.verify,
        finetune=config.finetune,
        seed=config.seed,
    )
