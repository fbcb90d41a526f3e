"""The settings of evaluation and tuning."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, model_validator

from fewface.settings import Batch, File, Folder, Settings, as_list


class Evaluate(Settings):
    pairs: File | None
    shots: Annotated[tuple[PositiveInt, ...], BeforeValidator(as_list)]


class Tune(Settings):
    episodes: Batch
    photos: Batch  # one is enrolled, and the others are the covered probes
    distractors: NonNegativeInt
    covered_share: Annotated[float, Field(ge=0, le=1)]
    bare_photos: Folder | None
    covered_photos: Folder | None

    @model_validator(mode="after")
    def _has_both(self) -> Self:
        if (self.bare_photos is None) != (self.covered_photos is None):
            raise ValueError("give both bare_photos and covered_photos, or neither")
        return self
