"""The settings of backbones and their training."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from fewface.settings import Batch, Settings, Side


class Onnx(Settings):
    side: Annotated[int, Field(ge=16, le=1024)]
    mean: float
    spread: PositiveFloat
    bgr: bool


class TrainBackbone(Settings):
    recipe: Literal["margin", "softmax"]
    side: Side | None
    epochs: PositiveInt
    most_steps: PositiveInt
    batch_size: Batch
    learning_rate: PositiveFloat
    sgm_weight: NonNegativeFloat

    @model_validator(mode="after")
    def _has_softmax(self) -> Self:
        if self.sgm_weight and self.recipe != "softmax":
            raise ValueError("sgm_weight needs recipe: softmax")
        return self


class Triplet(Settings):
    steps: NonNegativeInt
    people_per_batch: Batch
    photos_per_person: Batch
    margin: PositiveFloat
    learning_rate: PositiveFloat
