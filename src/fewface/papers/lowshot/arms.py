"""The arms of the low-shot paper: how each changes the config, and its place in the tables."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from fewface.backbones.registry import BACKBONES
from fewface.errors import UsageError
from fewface.faces.registry import DETECTORS
from fewface.papers.lowshot import methods
from fewface.papers.lowshot.methods import CLASS_SETS, VAE_KINDS, Arm
from fewface.papers.lowshot.splits import Split


class Job(NamedTuple):
    arm: Arm
    rule: str
    wildcards: dict[str, str]


def check(config: Any) -> None:
    for key in ("protocol", "test", "reference"):
        if getattr(config, key):
            raise UsageError(f"{key}: the low-shot paper cuts all its sets from `photos` or LFW")
    if config.train_backbone.recipe != "margin":
        raise UsageError("train_backbone.recipe: the candidates for the best arm need margin")


def splits(config: Any) -> dict[str, Split]:
    paper = config.paper_lowshot
    counts: Any = {"validation": paper.validation_splits, "split": paper.splits}
    return {
        f"{purpose}{number + 1}": Split(paper.shapes, config.seed, purpose, number)
        for purpose, count in counts.items()
        for number in range(count)
    } | {"larger": Split(paper.shapes, config.seed, "larger")}


def overlays(config: Any) -> dict[str, dict[str, Any]]:
    paper = config.paper_lowshot
    edits = {
        "generate": {"kinds": VAE_KINDS, "picture_side": 0},
        "first_photos": (paper.shapes.novel_photos, None),
        # One VAE serves every set. The larger set's base photos hold no novel person or test photo.
        "vae_from": "paper-lowshot+larger+scratch+paper",
    }
    sets = {k: edits | {"split": s, "seed": s.seed + s.number} for k, s in splits(config).items()}
    return sets | {
        "scratch": {
            "backbone": ("resnet10",),
            "weights": {name: file for name, file in config.weights.items() if name in DETECTORS},
            "train_backbone": {"side": paper.candidate_side},
            "triplet": {"steps": 0},
        },
        "paper": {"train_backbone": paper.training},
        "sgm": {"train_backbone": {"sgm_weight": paper.sgm_weight}},
        "resnet50": {
            "backbone": ("resnet50",),
            "train_backbone": {"learning_rate": paper.resnet50_learning_rate},
        },
        "candidates": {"backbone": tuple(dict.fromkeys(paper.candidates))},
        **{f"only-{name}": {"backbone": (name,)} for name in paper.candidates},
    }


def jobs(config: Any) -> Iterator[Job]:
    candidates = list(dict.fromkeys(config.paper_lowshot.candidates))
    for name, split in splits(config).items():
        trained, frozen = partial(_trained, name, split), partial(_frozen, name, split)
        if split.purpose == "validation":
            yield from (trained(None, f"only-{each}", "plain", "both") for each in candidates)
            continue
        if split.purpose == "split":
            for classes in CLASS_SETS:
                yield trained(methods.END_TO_END, "paper", "plain", classes)
                yield trained(methods.JITTERED, "paper", "jitter", classes)
            yield trained(methods.COPIED, "paper", "copies", "both")
        yield frozen(methods.RESNET_10, "+scratch+paper", "all")
        yield frozen(methods.SGM, "+scratch+paper+sgm")
        yield frozen(methods.RESNET_50, "+scratch+paper+resnet50")
        if split.purpose == "larger":
            yield frozen(methods.with_margin(candidates[0]), f"+scratch+only-{candidates[0]}")
        if any(each in config.weights or BACKBONES[each].download for each in config.backbone):
            yield frozen(f"pretrained {' + '.join(config.backbone)}", "", "pretrained")
        if split.purpose == "split":  # it trains whichever candidate did best on validation
            yield trained(None, "candidates", "best", "both")


def _trained(name: str, split: Split, network: Any, overlay: str, how: str, classes: Any) -> Job:
    arm = f"paper-lowshot+{name}+scratch+{overlay}"
    wildcards = {"arm": arm, "training": how, "classes": classes}
    return Job(Arm(split.purpose, network, classes), "end_to_end", wildcards)


def _frozen(name: str, split: Split, network: str, overlays: str, which: str = "plain") -> Job:
    wildcards = {"arm": f"paper-lowshot+{name}{overlays}", "classifiers": which}
    return Job(Arm(split.purpose, network), "frozen_features", wildcards)
