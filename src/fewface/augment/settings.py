"""The settings of the VAE, the variants and their verification."""

from typing import Annotated, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from fewface.augment.kinds import Kind, Measured
from fewface.photos import celeba
from fewface.settings import Batch, Distance, Settings, Several, Side, as_list


class TrainVae(Settings):
    steps: PositiveInt
    most_epochs: PositiveInt | None
    batch_size: Batch
    learning_rate: PositiveFloat
    anneal: bool
    latent: PositiveInt
    perceptual_weight: NonNegativeFloat
    perceptual_side: Side
    pixel_weight: NonNegativeFloat
    kl_weight: NonNegativeFloat
    compile: bool

    @model_validator(mode="after")
    def _rebuilds(self) -> Self:
        if not self.perceptual_weight and not self.pixel_weight:
            raise ValueError("perceptual_weight and pixel_weight cannot both be 0")
        return self


class Generate(Settings):
    kinds: Annotated[tuple[Kind, ...], BeforeValidator(as_list)]
    celeba_attributes: Several[str]
    measured_attributes: Several[Measured]
    strengths: Several[PositiveFloat]
    when_present: Literal["remove", "skip"]
    picture_side: Annotated[int, Field(ge=0, le=160)]

    @field_validator("celeba_attributes")
    @classmethod
    def _in_celeba(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if names != ("all",) and (unknown := [n for n in names if n not in celeba.ATTRIBUTES]):
            raise ValueError(f"{unknown[0]!r} is not one of {', '.join(celeba.ATTRIBUTES)}")
        return names


class Hallucination(Settings):
    clusters: Batch
    per_face: PositiveInt
    steps: PositiveInt
    learning_rate: PositiveFloat
    squared_error_weight: NonNegativeFloat


class Verify(Settings):
    threshold: Distance | None
    top_k: PositiveInt | None
    keep: Literal["nearest", "farthest"]

    def or_within(self, distance: float) -> Self:
        """The same, with this as the threshold if it has none."""
        return self.model_copy(update={"threshold": self.threshold or distance})
