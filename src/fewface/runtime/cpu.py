"""Networks run by OpenVINO, which picks bf16 by itself on the CPUs that have it."""

import os
import queue
import threading
import warnings
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from filelock import FileLock

from fewface.arrays import Floats, Pixels
from fewface.errors import UsageError
from fewface.files import atomic, cache_folder, digest, sha256
from fewface.runtime.network import Blueprint, Hardware

# OpenVINO reports every import and conversion to its makers unless this is set beforehand.
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"

import openvino

# OpenVINO's bindings set themselves up on first use, and deadlock if two threads do so at once.
_FIRST_CALLS = threading.Lock()


class OpenVinoNetwork:
    def __init__(
        self, blueprint: Blueprint, hardware: Hardware, model: openvino.Model | None = None
    ) -> None:
        options = {
            "NUM_STREAMS": 1 if hardware.one_caller else hardware.threads,
            "INFERENCE_NUM_THREADS": hardware.threads,
            "ENABLE_CPU_PINNING": False,  # parallel jobs would all pin to the same cores
        }
        if blueprint.full_precision:
            options["INFERENCE_PRECISION_HINT"] = openvino.Type.f32
        self._model = _core().compile_model(model or _converted(blueprint), "CPU", options)
        self._pieces = blueprint.pieces
        self._idle: queue.SimpleQueue[openvino.InferRequest] = queue.SimpleQueue()

    def __call__(self, pixels: Pixels) -> tuple[Floats, ...]:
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
                request = self._model.create_infer_request()
                outputs = request.infer([pixels], share_inputs=True).to_tuple()
        self._idle.put(request)
        return outputs


class OnnxNetwork:
    """An ONNX file that takes float [batch, 3, side, side], normalised as the blueprint says."""

    def __init__(self, path: Path, blueprint: Blueprint, hardware: Hardware) -> None:
        try:
            model = _core().read_model(path.read_bytes())
            batch = model.input().partial_shape[0]
            model.reshape([1 if batch.is_static else -1, 3, blueprint.side, blueprint.side])
        except RuntimeError as error:
            raise UsageError(
                "weights: the file is not an ONNX model with one input of "
                f"[batch, 3, {blueprint.side}, {blueprint.side}]"
            ) from error
        steps = openvino.preprocess.PrePostProcessor(model)
        steps.input().tensor().set_element_type(openvino.Type.u8).set_layout(
            openvino.Layout("NHWC")
        )
        steps.input().model().set_layout(openvino.Layout("NCHW"))
        as_floats = steps.input().preprocess().convert_element_type(openvino.Type.f32)
        as_floats.mean(float(blueprint.mean)).scale(float(blueprint.spread))
        # Many published files are fixed to one picture at a time.
        blueprint = replace(blueprint, pieces=(1,)) if batch.is_static else blueprint
        self._network = OpenVinoNetwork(blueprint, hardware, steps.build())

    def __call__(self, pixels: Pixels) -> tuple[Floats, ...]:
        return (self._network(pixels)[0].reshape(len(pixels), -1),)


@cache
def _core() -> openvino.Core:
    return openvino.Core()


@cache
def _builders() -> list[str]:
    """The code that defines the networks, read rather than imported: importing needs torch."""
    files = ("runtime/pytorch.py", "backbones/networks.py", "backbones/dlib_resnet.py")
    return [sha256(Path(__file__).parents[1] / file) for file in files]


def _converted(blueprint: Blueprint) -> Path:
    """The network in OpenVINO's format. Only the first call for a blueprint needs torch."""
    parts = (
        _builders(),
        blueprint.identity,
        blueprint.side,
        blueprint.mean,
        blueprint.spread,
        openvino.__version__,
    )
    folder = cache_folder() / "converted" / digest(*parts)
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                with atomic(folder) as partial:
                    openvino.save_model(_convert(blueprint), partial / "network.xml", False)
    return folder / "network.xml"


def _convert(blueprint: Blueprint) -> openvino.Model:
    import torch

    from fewface.runtime.pytorch import FromPixels

    example = torch.zeros(2, blueprint.side or 48, blueprint.side or 48, 3, dtype=torch.uint8)
    shape = [-1, blueprint.side or -1, blueprint.side or -1, 3]
    module = FromPixels(blueprint)
    with warnings.catch_warnings(action="ignore"):
        traced = torch.jit.trace(module, example, check_trace=False)
        return openvino.convert_model(
            traced, example_input=example, input=[(shape, openvino.Type.u8)]
        )
