"""model.h5: all that is needed to name a face, apart from the backbone's weights."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py

from fewface.backbones.weights import Pinned
from fewface.errors import UsageError
from fewface.files import atomic
from fewface.recognize.gallery import Gallery
from fewface.records import read_fields, write_fields

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Calibration:
    false_accept_rate: float
    threshold: float
    pair_threshold: float
    by_reference: float
    by_enrolled: float | None  # None for a gallery of one


@dataclass(frozen=True)
class Model:
    gallery: Gallery
    calibration: Calibration
    backbones: list[dict[str, Any]]
    settings: dict[str, Any]

    def pinned(self) -> list[Pinned]:
        return [Pinned.from_json(stored) for stored in self.backbones]


def save_model(path: Path, model: Model) -> None:
    # This version of HDF5's format has checksums on its own structure too.
    with atomic(path) as partial, h5py.File(partial, "w", libver=("v110", "v110")) as file:
        file.attrs["format_version"] = FORMAT_VERSION
        write_fields(file, model)


def load_model(path: str | os.PathLike[str]) -> Model:
    if not Path(path).is_file():
        raise UsageError(f"there is no model file {path}")
    try:
        with h5py.File(path, locking=False) as file:
            if (version := int(file.attrs["format_version"])) > FORMAT_VERSION:
                raise UsageError(
                    f"{path} has format version {version}, and this fewface reads up to "
                    f"{FORMAT_VERSION}: upgrade fewface"
                )
            model = read_fields(file, Model)
        model.pinned()
    except PermissionError as error:
        raise UsageError(f"cannot read {path}: permission denied") from error
    except (OSError, KeyError, ValueError, TypeError, RuntimeError) as error:
        raise UsageError(f"{path} is damaged, or is not a fewface model") from error
    return model
