"""One calling convention for every network, and the choice of where it runs."""

import ctypes
import os
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fewface.arrays import Floats, Pixels
from fewface.errors import UsageError, notify

if TYPE_CHECKING:
    from torch import nn

# uint8 RGB [batch, height, width, 3] in, float32 arrays out. Safe to call from several threads.
Network = Callable[[Pixels], tuple[Floats, ...]]
# Half precision moves an output by under a hundredth of its length.
MOST_DISAGREEMENT = 0.05


@dataclass(frozen=True)
class Blueprint:
    """How to build a network. `source` is not read once a converted copy is in the cache."""

    identity: str  # changes whenever the weights or the architecture do
    # An ONNX file, or what builds a torch module. Both take normalised [batch, 3, height, width].
    source: Path | Callable[[], "nn.Module"]
    side: int | None  # None: any height and width
    mean: float = 127.5
    spread: float = 128.0
    # OpenVINO prepares anew for each size of batch, so a batch is cut into pieces of these sizes.
    pieces: tuple[int, ...] = (16, 4, 2, 1)
    full_precision: bool = False  # on the CPU; a GPU's fp16 has three more bits than bf16


@dataclass(frozen=True)
class Hardware:
    device: str  # "cpu" or "cuda"
    threads: int
    one_caller: bool = False  # all cores for one call, instead of a core for each of many calls

    @classmethod
    def choose(cls, device: str = "auto", threads: int | None = None) -> "Hardware":
        if device not in ("auto", "cpu", "cuda"):
            raise UsageError(f"device: {device!r} is not one of auto, cpu and cuda")
        has_gpu = device != "cpu" and _has_gpu()
        if device == "cuda" and not has_gpu:
            raise UsageError("device: cuda was asked for, but torch finds no GPU")
        if has_gpu and (fault := _gpu_fault()):
            if device == "cuda":
                raise UsageError(f"device: cuda was asked for, but the GPU cannot run ({fault})")
            notify(f"using the CPU, since torch cannot run on the GPU that it finds ({fault})")
            has_gpu = False
        return cls("cuda" if has_gpu else "cpu", threads or usable_cores())

    def runtime(self) -> list[str]:
        """What decides the last digits of an answer. Rows that differ in it are not mixed."""
        from importlib.metadata import version

        libraries = [version(name) for name in ("openvino", "torch", "pillow", "pillow-heif")]
        if self.device == "cpu":
            from fewface.runtime.cpu import precision

            return [precision(), *libraries]
        return [self.device, *libraries]

    def load(self, blueprint: Blueprint) -> Network:
        if self.device == "cpu":
            return self._in_openvino(blueprint)
        if not isinstance(blueprint.source, Path):
            return self._in_torch(blueprint)
        # An ONNX file may hold any operator, so its translation to torch is tried before use.
        on_cpu, side = self._in_openvino(blueprint), blueprint.side or 96
        noise = np.random.default_rng(0).integers(256, size=(1, side, side, 3), dtype=np.uint8)
        try:
            on_gpu = self._in_torch(blueprint)
            for got, wanted in zip(on_gpu(noise), on_cpu(noise), strict=True):
                if not np.linalg.norm(got - wanted) <= MOST_DISAGREEMENT * np.linalg.norm(wanted):
                    raise ValueError("its answers differ from the CPU's")
        except Exception as error:  # a translator fails in as many ways as there are operators
            notify(f"using the CPU for an ONNX model that torch cannot run ({_first_line(error)})")
            return on_cpu
        return on_gpu

    def _in_openvino(self, blueprint: Blueprint) -> Network:
        from fewface.runtime.cpu import OpenVinoNetwork

        return OpenVinoNetwork(blueprint, self)

    def _in_torch(self, blueprint: Blueprint) -> Network:
        from fewface.runtime.pytorch import TorchNetwork

        return TorchNetwork(blueprint, self.device, half=True)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _has_gpu() -> bool:
    try:  # Look for the driver first: importing torch takes longer than naming a photo.
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()


@cache
def _gpu_fault() -> str:
    """Why a first convolution fails, if it does: the card may be too old for torch, or full."""
    import torch

    try:
        with warnings.catch_warnings(action="ignore"):
            ones = torch.ones(1, 1, 3, 3, dtype=torch.float16, device="cuda")
            torch.conv2d(ones, ones).relu().item()
    except Exception as error:  # torch raises several unrelated kinds on starting CUDA
        return _first_line(error)
    return ""


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
