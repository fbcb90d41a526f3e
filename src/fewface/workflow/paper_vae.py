"""The arms of the VAE paper. Each is a variation of the config; steps they share are made once."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from typing import Any

from fewface.config import load_config
from fewface.errors import UsageError
from fewface.workflow.graph import Needs, Step
from fewface.workflow.stages import Stages

MAIN_ARMS = {
    "none": (),
    "vae": ("whole",),
    "classical": ("classical",),
    "both": ("classical", "whole"),
}
OUR_ARMS = {"residual": ("residual",), "residual + classical": ("classical", "residual")}
# What "fewface" stands for in the tables: the shipped value of everything that the paper sets.
SHIPPED = ("celeba", "vae_photos", "train_vae", "generate", "verify", "finetune")


class Arms:
    def __init__(self, stages: Stages) -> None:
        self._stages = stages

    def cosine(self) -> Step:
        return self._arm("cosine", self._stages.chosen.needs())

    def fewface(self) -> Step:
        return self._arm("fewface", self._stages.chosen.needs() | {"gallery": self._stages.gallery})

    def softmax(self, kinds: Sequence[str], **verify: Any) -> Step:
        stages = self._stages.changing(verify=verify)
        chain = stages.enrolled if kinds else stages.chosen
        settings = self._head_settings
        needs = chain.needs() | {"base": self._base}
        return self._arm(
            "softmax", needs, kinds=tuple(kinds), settings=settings, seed=stages.config.seed
        )

    @property
    def _head_settings(self) -> Any:
        return self._stages.config.paper_vae.model_copy(
            update={"thresholds": (), "top_k": (), "triplet_steps": 0}
        )

    @cached_property
    def _base(self) -> Step:
        stages = self._stages
        needs = stages.reference.needs() | {"backbones": stages.backbones}
        return stages.graph.add(
            "softmax_base",
            stages.sets.reference.place,
            "base",
            needs,
            settings=self._head_settings,
            seed=stages.config.seed,
        )

    def _arm(self, system: str, needs: Needs, **settings: Any) -> Step:
        stages = self._stages
        assert stages.sets.test
        tested = {**needs, **stages.embedded(stages.sets.test).needs("test_")}
        return stages.graph.add(
            "vae_arm", stages.work, system, tested, ".json", system=system, **settings
        )


def plan_paper_vae(stages: Stages) -> Step:
    config, arms = stages.config, Arms(stages)
    if not config.celeba:
        raise UsageError("celeba: the paper needs CelebA's labels; pass --config celeba=DIR")
    if config.protocol != "lfw-open":
        raise UsageError("protocol: the paper's experiments run on lfw-open")
    if config.public_reference != "lfw":
        raise UsageError("public_reference: the paper's base people are LFW's")
    for kind in ("classical", "whole", "residual", "boundary"):
        if kind not in config.generate.kinds:
            raise UsageError(f"generate.kinds: the paper's arms need {kind}")
    shipped = load_config()
    product_arms = Arms(stages.changing(**{key: getattr(shipped, key) for key in SHIPPED}))
    closed = Arms(stages.changing(protocol="lfw-1680", generate={"kinds": MAIN_ARMS["both"]}))

    open_set = {name: arms.softmax(kinds) for name, kinds in (MAIN_ARMS | OUR_ARMS).items()}
    open_set["boundary"] = arms.softmax(("boundary",), keep="farthest")
    open_set |= {"plain cosine": arms.cosine(), "fewface": product_arms.fewface()}
    if steps := config.paper_vae.triplet_steps:
        open_set["plain cosine after triplet loss"] = Arms(
            stages.changing(triplet={"steps": steps})
        ).cosine()
    closed_set = {name: closed.softmax(kinds) for name, kinds in MAIN_ARMS.items()}
    closed_set["plain cosine"] = closed.cosine()

    rows: list[tuple[dict[str, Any], Step]] = [
        ({"table": "ablation", "protocol": protocol, "arm": name}, step)
        for protocol, named in (("lfw-open", open_set), ("lfw-1680", closed_set))
        for name, step in named.items()
    ]
    cells = product(config.paper_vae.thresholds, (False, True), config.paper_vae.top_k)
    for threshold, classical, top_k in cells:
        step = arms.softmax(
            MAIN_ARMS["both" if classical else "vae"], threshold=threshold, top_k=top_k
        )
        rows.append(
            (
                {"table": "sweep", "threshold": threshold, "classical": classical, "top_k": top_k},
                step,
            )
        )

    # The pixel loss is scaled to weigh as much against the KL term as the perceptual loss does.
    pixel_vae = stages.changing(train_vae={"perceptual_weight": 0, "pixel_weight": 20}).vae
    needs = stages.enrolled.needs() | {
        "arms": [step for _, step in rows],
        "vaes": [stages.vae, pixel_vae],
        "attributes": stages.attributes,
    }
    note = (
        f"Backbone {' + '.join(config.backbone)}, {config.train_vae.steps} VAE steps, strengths "
        f"{', '.join(map(str, config.generate.strengths))}. Intervals are 95%, over seeds."
    )
    return stages.graph.add(
        "vae_report", stages.work, "done", needs, ".txt", rows=[row for row, _ in rows], note=note
    )
