"""What the arms are called, and how each differs."""

from typing import Literal, NamedTuple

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


class Copies(NamedTuple):
    """How many are added of each photo that a network is trained on."""

    base: int
    novel: int
    are_jittered: bool


class Arm(NamedTuple):
    """What the report knows of a job."""

    purpose: str  # of its cut
    network: str | None  # None: a candidate for the best arm, whose job says which it trained
    trained_on: Classes | None = None  # None: a frozen extractor


def with_margin(backbone: str) -> str:
    return f"{backbone.replace('resnet', 'ResNet-')} with margin loss"
