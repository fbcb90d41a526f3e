"""The settings of the low-shot paper's sets and arms."""

from typing import Literal, Self

from pydantic import PositiveFloat, PositiveInt, model_validator

from fewface.backbones.settings import TrainBackbone
from fewface.settings import Batch, Settings, Several, Side


class Shapes(Settings):
    base_people: Batch
    novel_people: Batch
    base_photos: PositiveInt
    novel_photos: PositiveInt
    test_photos: PositiveInt
    least_base_photos: PositiveInt

    @model_validator(mode="after")
    def _leaves_photos_to_train_on(self) -> Self:
        if min(self.base_photos, self.least_base_photos) <= self.test_photos:
            raise ValueError("base_photos and least_base_photos must exceed test_photos")
        return self


class PaperLowshot(Settings):
    splits: PositiveInt
    validation_splits: PositiveInt
    shapes: Shapes
    shots: Several[PositiveInt]
    training: TrainBackbone
    jittered_copies: PositiveInt
    sgm_weight: PositiveFloat
    resnet50_learning_rate: PositiveFloat
    classifier_steps: PositiveInt
    classifier_learning_rate: PositiveFloat
    examples: PositiveInt
    sweep_clusters: Several[Batch]
    sweep_examples: Several[PositiveInt]
    candidates: Several[Literal["convnet", "resnet10", "resnet50"]]
    candidate_side: Side | None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if max(self.shots) > self.shapes.novel_photos:
            raise ValueError("shots cannot exceed shapes.novel_photos")
        if self.training.recipe != "softmax":
            raise ValueError("training.recipe: the paper's is softmax")
        return self
