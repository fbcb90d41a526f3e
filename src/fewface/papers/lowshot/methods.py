"""What the arms are called, and how each differs."""

from itertools import product
from typing import Any, Literal, NamedTuple

from fewface.papers.lowshot.settings import PaperLowshot

Classes = Literal["base", "novel", "both"]
CLASS_SETS: tuple[Classes, ...] = ("base", "novel", "both")

END_TO_END, JITTERED = "ResNet-10 end to end", "ResNet-10 end to end with jitter"
COPIED = "ResNet-10 end to end with plain copies"
RESNET_10, SGM, RESNET_50 = "ResNet-10", "ResNet-10 with SGM", "ResNet-50"
SOFTMAX, MEAN = "its own softmax", "nearest class mean"
MIRRORED_MEAN = f"{MEAN} with mirror"

Filler = Literal["copies", "hallucination", "residual", "whole"]
VAE_KINDS: tuple[Filler, ...] = ("residual", "whole")
_FILLERS = {"residual": "VAE residual edits", "whole": "VAE whole decodes"}


class Classifier(NamedTuple):
    """What is learnt on frozen features, after each novel person is filled up to `examples`."""

    is_linear: bool = True  # else the nearest class mean
    filler: Filler | None = None
    examples: int = 0
    clusters: int = 0  # of each base person, for hallucination

    def __str__(self) -> str:
        name = "linear" if self.is_linear else MEAN
        if self.filler:
            name += f" + {_FILLERS.get(self.filler, self.filler)} to {self.examples}"
        return name + (f" from {self.clusters} clusters" if self.clusters else "")


class Trials(NamedTuple):
    """What is tried on one extractor's features."""

    classifiers: list[Classifier]
    shots: tuple[int, ...]
    illustrated: Classifier | None


class Copies(NamedTuple):
    """How many are added of each photo that a network is trained on."""

    base: int
    novel: int
    are_jittered: bool


def copies(paper: PaperLowshot, training: str, classes: str) -> Copies:
    """Plain copies lengthen the training and balance the classes as jittered ones do."""
    count = paper.jittered_copies if training in ("jitter", "copies") else 0
    # The paper jitters only novel photos, which would leave nothing to add to base alone.
    return Copies(int(training == "jitter" and classes == "base"), count, training == "jitter")


def trials(config: Any, which: str) -> Trials:
    """`which` is plain, pretrained or all, which adds the VAE's edits and the sweep."""
    paper, clusters = config.paper_lowshot, config.hallucination.clusters
    many, is_larger = paper.shapes.base_photos, config.split.purpose == "larger"
    filled = Classifier(True, "hallucination", many, clusters)
    found = [Classifier(is_linear=False), Classifier(), Classifier(True, "copies", paper.examples)]
    found.append(filled._replace(examples=paper.examples))
    if which == "all":
        found += [Classifier(*pair, many) for pair in product((False, True), VAE_KINDS)]
        found += [Classifier(True, "copies", many), filled]
    if which == "all" and not is_larger:
        found += [Classifier(True, "copies", count) for count in paper.sweep_examples]
        cells = product(paper.sweep_clusters, paper.sweep_examples)
        found += [Classifier(True, "hallucination", count, each) for each, count in cells]
    is_shown = which != "plain" and not is_larger and not config.split.number
    shots = paper.shots if is_larger else (paper.shapes.novel_photos,)
    return Trials(list(dict.fromkeys(found)), shots, filled if is_shown else None)


class Arm(NamedTuple):
    """What the report knows of a job."""

    purpose: str  # of its split
    network: str | None  # None: a candidate for the best arm, whose job says which it trained
    trained_on: Classes | None = None  # None: a frozen extractor


def with_margin(backbone: str) -> str:
    return f"{backbone.replace('resnet', 'ResNet-')} with margin loss"
