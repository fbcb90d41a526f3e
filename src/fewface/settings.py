"""What each setting may be. Defaults live in config.yaml, and nowhere else."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from fewface.augment.kinds import Kind, Measured
from fewface.backbones.registry import BACKBONES
from fewface.faces.registry import DETECTORS
from fewface.photos import celeba
from fewface.photos.listing import printable
from fewface.runtime.weights import is_torch_file


def _absolute(value: Any, info: ValidationInfo) -> Path:
    # A folder named 2024 arrives as a number.
    if isinstance(value, bool) or not isinstance(value, str | int | Path) or value == "":
        raise ValueError(f"{value!r} is not a path")
    path = ((info.context or Path.cwd()) / Path(str(value)).expanduser()).resolve()
    if printable(str(path)) != str(path):
        raise ValueError(f"{printable(str(path))} is not a UTF-8 name: rename it")
    return path


def _is_folder(path: Path) -> Path:
    if not path.is_dir():
        raise ValueError(f"there is no folder {path}")
    return path


def _is_file(path: Path) -> Path:
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    return path


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Folder = Annotated[Path, BeforeValidator(_absolute), AfterValidator(_is_folder)]
File = Annotated[Path, BeforeValidator(_absolute), AfterValidator(_is_file)]
Item = TypeVar("Item")
Several = Annotated[tuple[Item, ...], BeforeValidator(_as_list), Field(min_length=1)]
Distance = Annotated[float, Field(gt=0, le=2)]  # between unit vectors
Side = Annotated[int, Field(ge=32, le=320)]
Batch = Annotated[int, Field(ge=2)]  # batch norm needs two


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _null(cls, value: Any) -> Any:
        return None if value == "null" else value  # as Snakemake's --config hands it over


class Align(Settings):
    shard_photos: PositiveInt
    unlabelled_photos: PositiveInt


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
    kinds: Annotated[tuple[Kind, ...], BeforeValidator(_as_list)]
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


class Finetune(Settings):
    variant_share: Annotated[float, Field(ge=0, lt=1)]
    whitening: NonNegativeFloat
    steps: NonNegativeInt
    learning_rate: PositiveFloat
    scale: PositiveFloat


class Evaluate(Settings):
    pairs: File | None
    shots: Annotated[tuple[PositiveInt, ...], BeforeValidator(_as_list)]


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


class PaperVae(Settings):
    seeds: PositiveInt
    epochs: PositiveInt
    stop_loss: NonNegativeFloat
    batch_size: PositiveInt
    learning_rate: PositiveFloat
    thresholds: Several[Distance]
    top_k: Several[PositiveInt]
    triplet_steps: NonNegativeInt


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


class Config(Settings):
    photos: Folder | None
    test: Folder | None
    reference: Folder | None
    public_reference: Literal["fairface", "lfw"]
    trust_reference: bool
    fairface: Folder | None
    lfw: Folder | None
    vae_photos: Folder | None
    celeba: Folder | None
    backbone: Several[str]
    detector: str
    weights: dict[str, File]
    false_accept_rate: Annotated[float, Field(ge=1e-6, le=0.5)]
    device: Literal["auto", "cpu", "cuda"]
    threads: PositiveInt
    seed: Annotated[int, Field(ge=0, lt=2**32)]
    private: bool
    experiment: Literal["recognizer", "paper-vae", "paper-lowshot"]
    protocol: Literal["lfw-open", "lfw-1680"] | None
    protocol_share: Annotated[float, Field(gt=0, le=1)]
    scale: str | None
    align: Align
    onnx: Onnx
    train_backbone: TrainBackbone
    triplet: Triplet
    train_vae: TrainVae
    generate: Generate
    hallucination: Hallucination
    verify: Verify
    finetune: Finetune
    evaluate: Evaluate
    tune: Tune
    paper_vae: PaperVae
    paper_lowshot: PaperLowshot

    @field_validator("backbone")
    @classmethod
    def _known(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            if name not in BACKBONES:
                raise ValueError(f"{name!r} is not one of {', '.join(BACKBONES)}")
        return tuple(dict.fromkeys(names))

    @field_validator("detector")
    @classmethod
    def _known_detector(cls, name: str) -> str:
        if name != "auto" and name not in DETECTORS:
            raise ValueError(f"{name!r} is not one of auto, {', '.join(DETECTORS)}")
        return name

    @field_validator("weights", mode="before")
    @classmethod
    def _by_network(cls, weights: Any, info: ValidationInfo) -> Any:
        names = info.data.get("backbone")
        if weights in (None, "null") or names is None:
            return {}
        if not isinstance(weights, dict):
            if len(names) > 1:
                raise ValueError("with several backbones, give {backbone: file}")
            return {names[0]: weights}
        in_use = (*names, _detector_name(info.data.get("detector", "auto"), names))
        for name in weights:
            if name in DETECTORS and not DETECTORS[name].download:
                raise ValueError(f"{name} takes no file")
            if name not in in_use:
                key = "detector" if name in DETECTORS else "backbone"
                remedy = f": add `{key}: {name}`" if name in DETECTORS | BACKBONES else ""
                raise ValueError(
                    f"{name!r} is not among those in use ({', '.join(in_use)}){remedy}"
                )
        return weights

    @field_validator("celeba")
    @classmethod
    def _is_celeba(cls, folder: Path | None) -> Path | None:
        if folder:
            celeba.locate(folder)
        return folder

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for key in ("photos", "test", "reference"):
            if self.protocol and getattr(self, key):
                raise ValueError(f"{key}: cannot be set together with protocol {self.protocol}")
        for backbone in (BACKBONES[name] for name in self.backbone):
            if not (backbone.download or backbone.is_trained_here or backbone.name in self.weights):
                raise ValueError(f"weights: {backbone.name} needs a file ({backbone.source})")
            file = self.weights.get(backbone.name)
            if file and backbone.architecture == "onnx" and is_torch_file(file):
                raise ValueError(
                    f"weights: {file} is not an ONNX file, which {backbone.name} needs. If it is "
                    "a FaceNet, add `backbone: facenet-vggface2` or `backbone: facenet-casia`"
                )
        if self.triplet.steps and not BACKBONES[self.backbone[0]].can_be_tuned:
            raise ValueError(
                f"triplet.steps: {self.backbone[0]} cannot be fine-tuned. Choose a backbone that "
                "can, such as `backbone: facenet-vggface2`"
            )
        return self

    @property
    def detector_name(self) -> str:
        return _detector_name(self.detector, self.backbone)


def _detector_name(detector: str, backbones: tuple[str, ...]) -> str:
    return BACKBONES[backbones[0]].detector if detector == "auto" else detector
