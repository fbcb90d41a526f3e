"""Reading a torch file's tensors without running any code that it holds."""

import pickle
import re
import zipfile
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor

_OF_TENSORS = re.compile(
    r"collections\.OrderedDict|torch\._utils\._rebuild_tensor_v2|torch\.\w+Storage"
)


class _TensorsOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if not _OF_TENSORS.fullmatch(f"{module}.{name}"):
            raise pickle.UnpicklingError(f"{module}.{name} is not part of a tensor")
        return super().find_class(module, name)


def load_state_dict(file: Path) -> dict[str, Tensor]:
    if zipfile.is_zipfile(file):
        return dict(torch.load(file, "cpu", weights_only=True))
    # MTCNN and FaceNet are published in the older format, which torch 2.16 will not read safely.
    restricted = SimpleNamespace(
        __name__="restricted",
        Unpickler=_TensorsOnly,
        load=lambda stream, **options: _TensorsOnly(stream, **options).load(),
    )
    return dict(torch.load(file, "cpu", restricted, weights_only=False))
