"""Torch modules and ONNX files in OpenVINO's format, made once and kept in the cache."""

import os
import warnings
from functools import cache
from pathlib import Path

import numpy as np

from fewface.errors import UsageError
from fewface.files import atomic, cache_path, digest, locked, sha256
from fewface.runtime.network import Blueprint

# OpenVINO reports every import and conversion to its makers unless this is set beforehand.
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"

import openvino
import openvino.passes

NARROWEST_GROUP = 8  # channels, below which a grouped convolution leaves vector lanes empty


@cache
def core() -> openvino.Core:
    return openvino.Core()


def converted(blueprint: Blueprint) -> Path:
    """It takes uint8 [batch, height, width, 3]. Only the first call may need torch."""
    parts = (
        _builders(),
        blueprint.identity,
        blueprint.side,
        blueprint.mean,
        blueprint.spread,
        openvino.__version__,
    )
    folder = cache_path("converted", digest(*parts))
    if not folder.exists():
        with locked(folder.with_suffix(".lock")):
            if not folder.exists():
                convert = _from_onnx if isinstance(blueprint.source, Path) else _from_torch
                with atomic(folder) as partial:
                    openvino.save_model(convert(blueprint), partial / "network.xml", False)
    return folder / "network.xml"


@cache
def _builders() -> list[str]:
    """The code that defines the networks, read rather than imported: importing needs torch."""
    files = (
        "runtime/conversion.py",
        "runtime/pytorch.py",
        "backbones/networks.py",
        "backbones/dlib_resnet.py",
    )
    return [sha256(Path(__file__).parents[1] / file) for file in files]


def _from_torch(blueprint: Blueprint) -> openvino.Model:
    import torch

    from fewface.runtime.pytorch import FromPixels

    example = torch.zeros(2, blueprint.side or 48, blueprint.side or 48, 3, dtype=torch.uint8)
    shape = [-1, blueprint.side or -1, blueprint.side or -1, 3]
    module = FromPixels(blueprint)
    with warnings.catch_warnings(action="ignore"):
        if not hasattr(torch.jit, "trace"):  # it is gone in torch 2.16
            axes = {axis: torch.export.Dim.AUTO for axis, size in enumerate(shape) if size < 0}
            program = torch.export.export(module, (example,), dynamic_shapes=(axes,))
            return openvino.convert_model(program, input=[(shape, openvino.Type.u8)])
        traced = torch.jit.trace(module, example, check_trace=False)
        return openvino.convert_model(
            traced, example_input=example, input=[(shape, openvino.Type.u8)]
        )


def _from_onnx(blueprint: Blueprint) -> openvino.Model:
    assert isinstance(blueprint.source, Path)
    side = blueprint.side or -1
    try:
        model = core().read_model(blueprint.source.read_bytes())
        is_fixed = model.input().partial_shape[0].is_static or blueprint.pieces == (1,)
        model.reshape([1 if is_fixed else -1, 3, side, side])
    except RuntimeError as error:
        sides = f"{side}, {side}" if blueprint.side else "height, width"
        raise UsageError(
            f"weights: the file is not an ONNX model with one input of [batch, 3, {sides}]"
        ) from error
    openvino.passes.ConstantFolding().run_on_model(model)
    for node in model.get_ordered_ops():
        if node.get_type_name() == "GroupConvolution":
            _widen_groups(node)
    steps = openvino.preprocess.PrePostProcessor(model)
    steps.input().tensor().set_element_type(openvino.Type.u8).set_layout(openvino.Layout("NHWC"))
    steps.input().model().set_layout(openvino.Layout("NCHW"))
    as_floats = steps.input().preprocess().convert_element_type(openvino.Type.f32)
    as_floats.mean(float(blueprint.mean)).scale(float(blueprint.spread))
    return steps.build()


def _widen_groups(convolution: openvino.Node) -> None:
    """Join narrow groups, with zeros between them. The sums are the same, and come far sooner:
    InsightFace's MobileFaceNet spends a third of its time in one layer of two-channel groups."""
    source = convolution.input_value(1).get_node()
    if source.get_type_name() != "Constant" or source.get_element_type() != openvino.Type.f32:
        return
    groups, outputs, inputs, *window = source.data.shape
    joined = NARROWEST_GROUP // inputs
    if inputs == 1 or joined < 2 or groups % joined:  # depthwise has fast code of its own
        return
    narrow = source.data.reshape(-1, joined, outputs, inputs, *window)
    wide = np.einsum("gjoi...,jk->gjoki...", narrow, np.eye(joined, dtype=np.float32))
    kernel = wide.reshape(-1, joined * outputs, joined * inputs, *window)
    convolution.input(1).replace_source_output(openvino.op.Constant(kernel).output(0))
