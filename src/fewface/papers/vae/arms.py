"""The arms of the VAE paper: how each changes the config, and its place in the tables."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

from fewface.errors import UsageError
from fewface.papers.vae.settings import PaperVae

# The kinds of variant that each of the softmax's systems learns from.
SOFTMAX = {
    "none": (),
    "vae": ("whole",),
    "classical": ("classical",),
    "both": ("classical", "whole"),
    "residual": ("residual",),
    "residual-classical": ("classical", "residual"),
    "boundary": ("boundary",),
}
# What "fewface" stands for in the tables: the shipped value of everything that the paper sets.
SHIPPED = ("celeba", "vae_photos", "train_vae", "generate", "verify", "finetune")


class Row(NamedTuple):
    description: dict[str, Any]
    wildcards: dict[str, str]


def check(config: Any) -> None:
    if not config.celeba:
        raise UsageError("celeba: the paper needs CelebA's labels; pass --config celeba=DIR")
    if config.protocol != "lfw-open":
        raise UsageError("protocol: the paper's experiments run on lfw-open")
    if config.public_reference != "lfw":
        raise UsageError("public_reference: the paper's base people are LFW's")
    for kind in ("classical", "whole", "residual", "boundary"):
        if kind not in config.generate.kinds:
            raise UsageError(f"generate.kinds: the paper's arms need {kind}")


def overlays(paper: PaperVae, shipped: Any) -> dict[str, dict[str, Any]]:
    return {
        "lfw-1680": {"protocol": "lfw-1680", "generate": {"kinds": SOFTMAX["both"]}},
        "shipped": {key: getattr(shipped, key) for key in SHIPPED},
        "farthest": {"verify": {"keep": "farthest"}},
        "triplet": {"triplet": {"steps": paper.triplet_steps}},
        # It is scaled to weigh as much against the KL term as the perceptual loss does.
        "pixel-loss": {"train_vae": {"perceptual_weight": 0, "pixel_weight": 20}},
        **{f"threshold-{each}": {"verify": {"threshold": each}} for each in paper.thresholds},
        **{f"top-{each}": {"verify": {"top_k": each}} for each in paper.top_k},
    }


def rows(paper: PaperVae) -> Iterator[Row]:
    main = [(name, "", name) for name in ("none", "vae", "classical", "both")]
    cosine = ("plain cosine", "", "cosine")
    open_set = [*main, ("residual", "", "residual")]
    open_set += [("residual + classical", "", "residual-classical")]
    open_set += [("boundary", "+farthest", "boundary"), cosine, ("fewface", "+shipped", "fewface")]
    if paper.triplet_steps:
        open_set.append(("plain cosine after triplet loss", "+triplet", "cosine"))
    tables = ("lfw-open", "", open_set), ("lfw-1680", "+lfw-1680", [*main, cosine])
    for protocol, base, arms in tables:
        for name, overlay, system in arms:
            description = {"table": "ablation", "protocol": protocol, "arm": name}
            yield Row(description, {"arm": f"paper-vae{base}{overlay}", "system": system})
    for threshold, classical, top_k in product(paper.thresholds, (False, True), paper.top_k):
        cell = {"table": "sweep", "threshold": threshold, "classical": classical, "top_k": top_k}
        arm = f"paper-vae+threshold-{threshold}+top-{top_k}"
        yield Row(cell, {"arm": arm, "system": "both" if classical else "vae"})
