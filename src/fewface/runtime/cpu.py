"""Networks run by OpenVINO, which picks bf16 by itself on the CPUs that have it."""

import os
import queue
import threading
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from fewface.arrays import Floats, Pixels
from fewface.files import atomic, digest
from fewface.runtime.conversion import converted, core, openvino
from fewface.runtime.network import Blueprint, Hardware

# OpenVINO's bindings set themselves up on first use, and deadlock if two threads do so at once.
_FIRST_CALLS = threading.Lock()


class OpenVinoNetwork:
    def __init__(self, blueprint: Blueprint, hardware: Hardware) -> None:
        options = {
            "NUM_STREAMS": 1 if hardware.one_caller else hardware.threads,
            "INFERENCE_NUM_THREADS": hardware.threads,
            "ENABLE_CPU_PINNING": False,  # parallel jobs would all pin to the same cores
        }
        if blueprint.full_precision or os.environ.get("FEWFACE_FP32"):
            options["INFERENCE_PRECISION_HINT"] = openvino.Type.f32
        self._compile = cache(partial(_compiled, converted(blueprint), options))
        self._wanted_pieces = blueprint.pieces
        self._idle: queue.SimpleQueue[openvino.InferRequest] = queue.SimpleQueue()

    @cached_property
    def _pieces(self) -> tuple[int, ...]:
        with _FIRST_CALLS:  # a network that is never called is never compiled
            # Many published ONNX files are fixed to one picture at a time.
            is_fixed = self._compile().input().partial_shape[0].is_static
        return (1,) if is_fixed else self._wanted_pieces

    def __call__(self, pixels: Pixels) -> tuple[Floats, ...]:
        if len(pixels) in self._pieces:  # then the outputs need not have a batch axis
            return self._infer(pixels)
        count, outputs, start = len(pixels), [], 0
        if spare := -count % self._pieces[-1]:
            pixels = np.concatenate([pixels, np.zeros((spare, *pixels.shape[1:]), np.uint8)])
        for size in self._pieces:
            while start + size <= len(pixels):
                outputs.append(self._infer(pixels[start : (start := start + size)]))
        return tuple(np.concatenate(parts)[:count] for parts in zip(*outputs, strict=True))

    def _infer(self, pixels: Pixels) -> tuple[Floats, ...]:
        try:
            request = self._idle.get_nowait()
            outputs = request.infer([pixels], share_inputs=True).to_tuple()
        except queue.Empty:
            with _FIRST_CALLS:
                request = self._compile().create_infer_request()
                outputs = request.infer([pixels], share_inputs=True).to_tuple()
        self._idle.put(request)
        return outputs


@cache
def precision() -> str:
    if os.environ.get("FEWFACE_FP32"):
        return openvino.Type.f32.get_type_name()
    return str(core().get_property("CPU", "INFERENCE_PRECISION_HINT").get_type_name())


def _compiled(network: Path, options: dict[str, Any]) -> openvino.CompiledModel:
    """Reading a compiled network back takes a quarter of the time. OpenVINO's own cache of them
    is not written whole or not at all, nor kept apart for a cluster's kinds of CPU."""
    cpu = [core().get_property("CPU", p) for p in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
    key = digest(cpu, cv2.getCPUFeaturesLine(), str(options.get("INFERENCE_PRECISION_HINT")))
    kept = network.with_name(f"{key}.compiled")
    with suppress(OSError, RuntimeError):
        return core().import_model(kept.read_bytes(), "CPU", options)
    model = core().compile_model(network, "CPU", options)
    with suppress(OSError), atomic(kept) as unfinished:
        unfinished.write_bytes(model.export_model().getvalue())
    return model
