"""A recipe for enrolment, and the photos with every variant that a recipe may ask for."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewface.arrays import Floats
from fewface.augment.kinds import Kind, look_of
from fewface.augment.settings import Verify
from fewface.augment.verification import Variants, select
from fewface.recognize.enrolment import Shards
from fewface.recognize.settings import Finetune
from fewface.tables import read_column


@dataclass(frozen=True)
class Recipe:
    kinds: tuple[Kind, ...]
    verify: Verify
    finetune: Finetune

    def overlay(self) -> dict[str, Any]:
        sections = {"verify": self.verify.model_dump(), "finetune": self.finetune.model_dump()}
        return {"generate": {"kinds": list(self.kinds)}, **sections}

    def changing(self, section: str, **values: Any) -> "Recipe":
        return replace(self, **{section: getattr(self, section).model_copy(update=values)})


class Candidates(NamedTuple):
    """Variants before any is verified or dropped."""

    variants: Variants
    kinds: NDArray[np.object_]
    distances: Floats

    @classmethod
    def load(cls, varied: Shards) -> "Candidates":
        keys = read_column(varied.embeddings, "key")[varied.photos.rows]
        place_of = {key: place for place, key in enumerate(keys)}
        kinds = read_column(varied.variants, "kind")
        variants = Variants(
            read_column(varied.variants, "vector"),
            np.array([place_of[key] for key in read_column(varied.variants, "key")]),
            np.array([look_of(kind) for kind in kinds]),
        )
        return cls(variants, kinds, read_column(varied.verified, "distance"))

    def kept(self, recipe: Recipe, same_person: float) -> Variants:
        check = recipe.verify.or_within(same_person)
        wanted = select(self.variants.photos, self.kinds, self.distances, check)
        return self.variants.where(wanted & np.isin(self.kinds, recipe.kinds))
