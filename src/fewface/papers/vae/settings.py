"""The settings of the VAE paper's head and sweep."""

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from fewface.settings import Distance, Settings, Several


class PaperVae(Settings):
    seeds: PositiveInt
    epochs: PositiveInt
    stop_loss: NonNegativeFloat
    batch_size: PositiveInt
    learning_rate: PositiveFloat
    thresholds: Several[Distance]
    top_k: Several[PositiveInt]
    triplet_steps: NonNegativeInt
