"""An arm is the config under overlays, and is named after them: `paper-vae+lfw-1680+top-3`."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from fewface.augment.kinds import LEARNT
from fewface.augment.settings import Verify
from fewface.backbones.registry import BACKBONES, Backbone, framing_for
from fewface.faces.framing import Framing
from fewface.schema import Config
from fewface.settings import Settings


class ArmConfig(Config):
    """With what only an overlay can set, and what follows from several settings."""

    split: Any = None  # the low-shot paper's, which then gives the photos their roles
    first_photos: tuple[int, int | None] | None = None  # vary these, not the chosen faces
    vae_from: str | None = None  # the arm whose VAE this one borrows

    def entry(self, name: str) -> Backbone:
        entry = BACKBONES[name]
        if entry.is_trained_here:
            return replace(entry, side=self.train_backbone.side or entry.side)
        if name != "onnx":
            return entry
        side = self.onnx.side
        template = tuple(
            (x * side / entry.side, y * side / entry.side) for x, y in entry.template or ()
        )
        return replace(entry, template=template, **self.onnx.model_dump())

    def trains(self, name: str) -> bool:
        return BACKBONES[name].is_trained_here and name not in self.weights

    def generates(self, *kinds: str) -> bool:
        return not set(kinds).isdisjoint(self.generate.kinds)

    @property
    def entries(self) -> list[Backbone]:
        return [self.entry(name) for name in self.backbone]

    @property
    def framing(self) -> Framing:
        return framing_for(self.entries)

    @property
    def verification(self) -> Verify:
        """Drawn variants are not ranked, so the ranking's settings rerun nothing for them."""
        unranked = self.verify.model_copy(update={"top_k": None, "keep": "nearest"})
        return self.verify if self.generates(*LEARNT) else unranked

    @property
    def hallucinations(self) -> int:
        return self.hallucination.per_face if self.generates("hallucination") else 0

    @property
    def chooses(self) -> bool:
        """Whether a photo's face is chosen among all in it. Protocols take its main face."""
        return not (self.protocol or self.split)

    @property
    def learns_from_repeated(self) -> bool:
        is_trained = self.triplet.steps or any(map(self.trains, self.backbone))
        return bool(is_trained) or self.generates("hallucination")


class Arms:
    def __init__(self, config: Config, overlays: Mapping[str, Mapping[str, Any]]) -> None:
        self._base, self._overlays = ArmConfig.model_construct(**dict(config)), overlays
        self.config = cache(self._config)

    def _config(self, arm: str) -> ArmConfig:
        """In an overlay, a dict changes some keys of its section."""
        config = self._base
        for name in arm.split("+")[1:]:
            changes = dict(self._overlays[name])
            for key, value in changes.items():
                if isinstance(value, dict) and isinstance(
                    section := getattr(config, key), Settings
                ):
                    changes[key] = section.model_copy(update=value)
            config = config.model_copy(update=changes)
        return config

    def simplest(self, arm: str, recipe: Callable[[str], object]) -> str:
        """The arm without those of its overlays that make no difference to a job's `recipe`."""
        names = arm.split("+")
        for overlay in reversed(names[1:]):
            fewer = [name for name in names if name != overlay]
            if recipe("+".join(fewer)) == recipe(arm):
                names = fewer
        return "+".join(names)
