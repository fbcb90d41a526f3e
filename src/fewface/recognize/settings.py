"""The settings of the head and its threshold."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat

from fewface.settings import Settings

LEAST_RATE, MOST_RATE = 1e-6, 0.5  # of false accepts


class Finetune(Settings):
    variant_share: Annotated[float, Field(ge=0, lt=1)]
    whitening: NonNegativeFloat
    steps: NonNegativeInt
    learning_rate: PositiveFloat
    scale: PositiveFloat
