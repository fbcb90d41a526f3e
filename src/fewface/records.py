"""Dataclasses of arrays and names, in HDF5. Nothing is pickled."""

import json
import posixpath
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar, get_origin, get_type_hints

import h5py
import numpy as np

from fewface.files import atomic

Record = TypeVar("Record")


def save_record(path: Path, record: Any) -> None:
    with atomic(path) as partial, h5py.File(partial, "w") as file:
        write_fields(file, record)


def load_record(path: Path, kind: type[Record]) -> Record:
    with h5py.File(path) as file:
        return read_fields(file, kind)


def write_fields(group: h5py.Group, record: Any) -> None:
    for field in fields(record):
        value = getattr(record, field.name)
        if is_dataclass(value):
            write_fields(group.create_group(field.name), value)
        elif isinstance(value, np.ndarray):
            _write_array(group, field.name, value)
        elif isinstance(value, list) and value and isinstance(value[0], np.ndarray):
            for index, array in enumerate(value):
                _write_array(group.require_group(field.name), str(index), array)
        else:
            _write_array(group, field.name, np.frombuffer(json.dumps(value).encode(), np.uint8))
            group[field.name].attrs["json"] = True


def read_fields(group: h5py.Group, kind: type[Record], implied: Mapping[str, Any] = {}) -> Record:
    """`implied` gives the values, by their paths in the file, that an older format lacks."""
    values: dict[str, Any] = {}
    for name, hint in get_type_hints(kind).items():
        if (path := posixpath.join(group.name, name)) in implied:
            values[name] = implied[path]
            continue
        item = group[name]
        if isinstance(hint, type) and is_dataclass(hint):
            values[name] = read_fields(item, hint, implied)
        elif "json" in item.attrs:
            values[name] = json.loads(item[:].tobytes())
        elif get_origin(hint) is list:
            values[name] = [item[str(index)][:] for index in range(len(item))]
        else:
            values[name] = item[:]
    return kind(**values)


def _write_array(group: h5py.Group, name: str, array: np.ndarray) -> None:
    # With a checksum, damage is an error on reading rather than a wrong name.
    group.create_dataset(name, data=array, fletcher32=array.size > 0)
