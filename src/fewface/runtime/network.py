"""One calling convention for every network, and the choice of where it runs."""

import ctypes
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fewface.arrays import Floats, Pixels
from fewface.errors import UsageError

if TYPE_CHECKING:
    from torch import nn

# uint8 RGB [batch, height, width, 3] in, float32 arrays out. Safe to call from several threads.
Network = Callable[[Pixels], tuple[Floats, ...]]


@dataclass(frozen=True)
class Blueprint:
    """How to build a network. `build` is not called once a converted copy is in the cache."""

    identity: str  # changes whenever the weights or the architecture do
    build: Callable[[], "nn.Module"]  # takes normalised [batch, 3, height, width]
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
        return cls("cuda" if has_gpu else "cpu", threads or usable_cores())

    def load(self, blueprint: Blueprint) -> Network:
        if self.device == "cuda":
            from fewface.runtime.pytorch import TorchNetwork

            return TorchNetwork(blueprint, "cuda", half=True)
        from fewface.runtime.cpu import OpenVinoNetwork

        return OpenVinoNetwork(blueprint, self)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _has_gpu() -> bool:
    try:  # Look for the driver first: importing torch takes longer than naming a photo.
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()
