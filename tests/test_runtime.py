"""ONNX files of every make, and the choice of device."""

import os
import pickle
from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch
from onnx import TensorProto, helper, numpy_helper
from support.hardware import CPU, EVERY_RUNTIME, GPU_PATH

from fewface.arrays import unit
from fewface.backbones.early_layers import early_layers
from fewface.backbones.embedder import Embedder, blueprint, view
from fewface.backbones.pinning import from_file
from fewface.backbones.registry import BACKBONES
from fewface.errors import UsageError, notify
from fewface.faces.align import SIDE, TEMPLATE, Crop
from fewface.runtime import network
from fewface.runtime.cards import claim_card
from fewface.runtime.network import Hardware
from fewface.runtime.pytorch import TorchNetwork
from fewface.runtime.state_dicts import load_state_dict
from fewface.runtime.training_loop import as_images
from fewface.runtime.weights import checksum_of, provide

RANDOM = np.random.default_rng(0)
KERNELS = {
    "first": RANDOM.normal(size=(16, 3, 56, 56)).astype(np.float32) / 100,
    "grouped": RANDOM.normal(size=(8, 2, 1, 1)).astype(np.float32),
}
CROPS = [Crop(p, TEMPLATE) for p in RANDOM.integers(256, size=(3, SIDE, SIDE, 3), dtype=np.uint8)]


def tiny_file(path, batch="batch", scale=1, **options):
    """Its last node works only at the declared batch, as in many published files."""
    constants = {name: kernel * scale for name, kernel in KERNELS.items()}
    constants["shape"] = np.array([1 if batch == 1 else -1, 32])
    graph = helper.make_graph(
        [
            helper.make_node("Conv", ["x", "first"], ["a"], strides=[56, 56]),
            helper.make_node("Conv", ["a", "grouped"], ["b"], group=8),
            helper.make_node("Reshape", ["b", "shape"], ["z"]),
        ],
        "tiny",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [batch, 3, 112, 112])],
        [helper.make_tensor_value_info("z", TensorProto.FLOAT, [batch, 32])],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    path.parent.mkdir(exist_ok=True)
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), path, **options
    )
    return path


def assert_embeds(pinned, hardware):
    embedder, backbone = Embedder([pinned], hardware), pinned.backbone
    pixels = np.stack(
        [view(crop, replace(backbone, bgr=False), embedder.framing) for crop in CROPS]
    )
    images = torch.tensor((pixels - float(backbone.mean)) / backbone.spread).permute(0, 3, 1, 2)
    first, grouped = (torch.tensor(kernel).double() for kernel in KERNELS.values())
    features = torch.conv2d(images.flip(1) if backbone.bgr else images, first, stride=56)
    expected = unit(torch.conv2d(features, grouped, groups=8).flatten(1).numpy())
    assert (embedder(CROPS) * expected).sum(1).min() > 0.999


@EVERY_RUNTIME
@pytest.mark.parametrize(("name", "batch"), [("sface", 1), ("arcface", "batch"), ("onnx", "batch")])
def test_an_onnx_file(tmp_path, name, batch, hardware):
    backbone = replace(BACKBONES[name], bgr=name == "onnx")
    assert_embeds(from_file(backbone, tiny_file(tmp_path / "m.onnx", batch), "", CPU), hardware)


def test_the_early_layers_of_an_onnx_file_see_pixels_as_the_whole_does(tmp_path):
    backbone, file = replace(BACKBONES["sface"], bgr=True), tiny_file(tmp_path / "m.onnx", 1)
    pixels = torch.tensor(np.stack([crop.pixels for crop in CROPS]))
    features, _ = early_layers(backbone, file, as_images(pixels))(as_images(pixels))
    as_trained = pixels.flip(3).permute(0, 3, 1, 2).float()
    expected = torch.conv2d(as_trained, torch.tensor(KERNELS["first"]), stride=56)
    torch.testing.assert_close(features, expected / expected.std(), atol=1e-3, rtol=0)


def test_weights_in_a_file_beside_the_model_are_part_of_it(tmp_path):
    outside = {"save_as_external_data": True, "location": "m.data"}
    file = tiny_file(tmp_path / "ours" / "m.onnx", **outside)
    assert file.stat().st_size < 2000
    pinned = from_file(BACKBONES["onnx"], file, "a test", CPU)
    pinned.path.unlink()
    provide([pinned.weights], [file])
    assert checksum_of(pinned.path) == pinned.sha256

    other = tiny_file(tmp_path / "other" / "m.onnx", scale=2, **outside)
    other.with_name("m.data").replace(file.with_name("m.data"))
    assert checksum_of(file) != pinned.sha256
    file.with_name("m.data").unlink()
    assert_embeds(pinned, GPU_PATH)
    with pytest.raises(UsageError, match=r"m\.data"):
        from_file(BACKBONES["onnx"], file, "a test", CPU)


@pytest.fixture
def broken_gpu(monkeypatch):
    """Torch sees a card, and then fails as it does on one that is too old for it."""

    def fail(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nand many more lines")

    monkeypatch.setattr(network, "_has_gpu", lambda: True)
    monkeypatch.setattr(network, "_gpu_fault", network._gpu_fault.__wrapped__)
    monkeypatch.setattr(torch, "ones", fail)
    notify.cache_clear()


def test_a_gpu_that_cannot_run_gives_way_to_the_cpu(broken_gpu, capfd):
    assert [Hardware.choose("auto").device for _ in range(2)] == ["cpu", "cpu"]
    (line,) = capfd.readouterr().err.splitlines()
    assert "using the CPU" in line
    assert "no kernel image" in line
    with pytest.raises(UsageError, match="no kernel image"):
        Hardware.choose("cuda")


@pytest.mark.parametrize("is_faithful", [True, False])
def test_an_onnx_file_runs_in_torch_only_if_it_answers_as_on_the_cpu(
    tmp_path, monkeypatch, capfd, is_faithful
):
    pinned = from_file(BACKBONES["onnx"], tiny_file(tmp_path / "m.onnx"), "a test", CPU)
    translated = replace(blueprint(pinned), mean=127.5 if is_faithful else 0)
    monkeypatch.setattr(Hardware, "_in_torch", lambda *_: GPU_PATH.load(translated))
    notify.cache_clear()
    assert isinstance(Hardware("cuda", 2).load(blueprint(pinned)), TorchNetwork) == is_faithful
    assert_embeds(pinned, Hardware("cuda", 2))
    assert len(capfd.readouterr().err.splitlines()) == (not is_faithful)


def test_two_jobs_get_different_cards(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,7")
    with claim_card():
        first = os.environ["CUDA_VISIBLE_DEVICES"]
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,7")
        with claim_card():
            assert (first, os.environ["CUDA_VISIBLE_DEVICES"]) == ("4", "7")


@pytest.mark.parametrize("is_zip", [True, False])
def test_a_torch_file_gives_its_tensors_and_runs_no_code(tmp_path, is_zip):
    class Hostile:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    state = torch.nn.BatchNorm1d(3).state_dict()
    torch.save(state, tmp_path / "good", _use_new_zipfile_serialization=is_zip)
    torch.testing.assert_close(load_state_dict(tmp_path / "good"), dict(state))
    torch.save({"a": Hostile()}, tmp_path / "bad", _use_new_zipfile_serialization=is_zip)
    (tmp_path / "plain").write_bytes(pickle.dumps(Hostile(), 2))
    for name in ("bad", "plain"):
        with pytest.raises(pickle.UnpicklingError):
            load_state_dict(tmp_path / name)
    assert not (tmp_path / "ran").exists()
