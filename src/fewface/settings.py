"""The types that every package's settings are built from."""

from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
)

from fewface.files import printable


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


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Folder = Annotated[Path, BeforeValidator(_absolute), AfterValidator(_is_folder)]
File = Annotated[Path, BeforeValidator(_absolute), AfterValidator(_is_file)]
Item = TypeVar("Item")
Several = Annotated[tuple[Item, ...], BeforeValidator(as_list), Field(min_length=1)]
Distance = Annotated[float, Field(gt=0, le=2)]  # between unit vectors
Side = Annotated[int, Field(ge=32, le=320)]
Batch = Annotated[int, Field(ge=2)]  # batch norm needs two


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _null(cls, value: Any) -> Any:
        return None if value == "null" else value  # as Snakemake's --config hands it over
