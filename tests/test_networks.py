"""The fast paths against plain fp32 torch, and against the networks' makers."""

import bz2
from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch
from facenet_pytorch import MTCNN
from onnx import TensorProto, helper, numpy_helper
from support.pictures import portrait, side_by_side

from fewface.arrays import unit
from fewface.backbones.embedder import Embedder, blueprint, distances, view
from fewface.backbones.networks import early_layers
from fewface.backbones.preparation import from_file, from_network
from fewface.backbones.registry import ARCFACE_TEMPLATE, BACKBONES
from fewface.backbones.training import train_network
from fewface.backbones.training_loop import Run, as_images
from fewface.config import load_config
from fewface.errors import UsageError
from fewface.faces.align import fitted
from fewface.faces.mtcnn import Detector
from fewface.faces.pyramid import Pyramid
from fewface.faces.scan import Scanner
from fewface.runtime.cards import claim_card
from fewface.runtime.network import Hardware
from fewface.runtime.pytorch import TorchNetwork

CPU = Hardware("cpu", 2)


class Torch(Hardware):
    """The GPU's code path, on a GPU if there is one."""

    def load(self, blueprint):
        return TorchNetwork(blueprint, "cuda" if torch.cuda.is_available() else "cpu", half=True)


@pytest.fixture(scope="module")
def photos(photo):
    return [portrait(photo(person, number)) for person in (1, 2, 3) for number in (1, 3)]


@pytest.fixture(scope="module")
def crops(photos):
    return [scan.faces[0].crop for scan in Scanner(CPU).scan(photos)]


@pytest.fixture(scope="module", params=["facenet-casia", "dlib"])
def pinned(request, weights, dlib_weights):
    file = dlib_weights if request.param == "dlib" else weights
    return from_file(BACKBONES[request.param], file, "a test", CPU)


@pytest.mark.parametrize("hardware", [CPU, Torch("cpu", 2)], ids=["openvino", "half"])
def test_embeddings_agree_with_fp32_torch(pinned, crops, hardware):
    pixels = np.stack([view(crop, pinned.backbone, 1) for crop in crops[:3]])
    plain = unit(TorchNetwork(blueprint(pinned), "cpu", half=False)(pixels)[0])
    assert (Embedder([pinned], hardware)(crops[:3]) * plain).sum(1).min() > 0.9995


def test_the_convnet_runs_as_it_was_trained_and_lends_its_early_layers(crops):
    backbone = replace(BACKBONES["convnet"], side=36)
    pixels, run = np.stack([view(crop, backbone, 1) for crop in crops]), Run("", 5, 0, "cpu")
    settings = load_config().train_backbone
    network = train_network(backbone, pixels, np.arange(6) // 2, settings, run).network
    pinned, images = from_network(backbone, network, "a test", CPU), as_images(torch.tensor(pixels))
    plain = unit(network(images).numpy(force=True))
    assert (Embedder([pinned], CPU)(crops) * plain).sum(1).min() > 0.99
    early = torch.nn.Sequential(*early_layers(backbone, pinned.path))
    torch.testing.assert_close(early(images), network.convolutions[:3](images), atol=1e-4, rtol=0)


def test_people_are_told_apart_at_the_customary_distance(pinned, crops):
    vectors = Embedder([pinned], CPU)(crops)
    apart = distances(vectors[:, None], vectors, [pinned])
    same = np.arange(6)[:, None] // 2 == np.arange(6) // 2
    assert apart[same].max() < 1.0 < 1.1 < apart[~same].mean()


def test_dlib_matches_dlib_itself(tmp_path, dlib_weights):
    """The numbers are from dlib's compute_face_descriptor on the same pattern."""
    pattern = (np.indices((150, 150, 3)).T @ (3, 5, 40) % 256).T.astype(np.uint8)
    (tmp_path / "dlib.dat.bz2").write_bytes(bz2.compress(dlib_weights.read_bytes(), 1))
    pinned = from_file(BACKBONES["dlib"], tmp_path / "dlib.dat.bz2", "a test", Torch("cpu", 2))
    ((vector,),) = TorchNetwork(blueprint(pinned), "cpu", half=False)(pattern[None])
    assert vector[:4] == pytest.approx([-0.06087, 0.16313, 0.04348, -0.02021], abs=1e-4)


@pytest.mark.parametrize("hardware", [CPU, Torch("cpu", 2)], ids=["openvino", "half"])
def test_detection_agrees_with_facenet_pytorch(photo, hardware):
    group = side_by_side(*(photo(person, 2) for person in (1, 4, 6)))
    boxes, _, landmarks = MTCNN(min_face_size=60).detect(group, landmarks=True)
    (found,) = Detector(hardware).detect([Pyramid(np.asarray(group))], [60])
    order = np.argsort(boxes[:, 0])
    for face, box, marks in zip(
        sorted(found, key=lambda f: f.box[0]), boxes[order], landmarks[order], strict=True
    ):
        assert np.abs(face.box - box).max() < 0.08 * face.size
        assert np.abs(face.landmarks - marks).max() < 0.05 * face.size


def test_a_tilted_face_is_rolled_upright(photos):
    (scan,) = Scanner(CPU).scan([photos[0].rotate(20)])
    left, right = scan.faces[0].crop.landmarks[:2]
    assert abs(left[1] - right[1]) < 0.1 * (right[0] - left[0])


def test_the_five_point_view_puts_the_landmarks_on_the_template(photos):
    (scan,) = Scanner(CPU, margin=1.2).scan(photos[:1])
    seen = np.pad(fitted(scan.faces[0].crop, np.array(ARCFACE_TEMPLATE), 112), ((30,), (30,), (0,)))
    ((face,),) = Detector(CPU).detect([Pyramid(seen)], [40])
    assert np.abs(face.landmarks - 30 - ARCFACE_TEMPLATE).max() < 6


@pytest.mark.parametrize(("name", "batch"), [("sface", 1), ("arcface", "batch"), ("onnx", "batch")])
def test_an_onnx_file(tmp_path, crops, name, batch):
    kernel = np.random.default_rng(0).normal(size=(8, 3, 56, 56)).astype(np.float32)
    graph = helper.make_graph(
        [
            helper.make_node("Conv", ["x", "w"], ["y"], strides=[56, 56]),
            helper.make_node("Flatten", ["y"], ["z"]),
        ],
        "tiny",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [batch, 3, 112, 112])],
        [helper.make_tensor_value_info("z", TensorProto.FLOAT, [batch, 32])],
        [numpy_helper.from_array(kernel, "w")],
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), tmp_path / "m.onnx"
    )
    backbone = replace(BACKBONES[name], bgr=name == "onnx")
    pinned = from_file(backbone, tmp_path / "m.onnx", "a test", CPU)
    pixels = np.stack([fitted(crop, np.array(ARCFACE_TEMPLATE), 112) for crop in crops]).astype(
        np.float32
    )
    images = torch.from_numpy((pixels - backbone.mean) / backbone.spread).permute(0, 3, 1, 2)
    images = images.flip(1) if backbone.bgr else images
    expected = unit(torch.conv2d(images, torch.from_numpy(kernel), stride=56).flatten(1).numpy())
    assert (Embedder([pinned], CPU)(crops) * expected).sum(1).min() > 0.999


def test_the_published_facenet_files_have_a_logits_layer(tmp_path, weights):
    state = torch.load(weights) | {
        "logits.weight": torch.zeros(9, 512),
        "logits.bias": torch.zeros(9),
    }
    torch.save(state, tmp_path / "published.pt")
    assert (
        from_file(
            BACKBONES["facenet-vggface2"], tmp_path / "published.pt", "", Torch("cpu", 2)
        ).width
        == 512
    )


@pytest.mark.parametrize("name", BACKBONES)
def test_a_wrong_weights_file_is_refused(tmp_path, name):
    (tmp_path / "wrong").write_bytes(b"not weights")
    with pytest.raises(UsageError, match="wrong"):
        from_file(BACKBONES[name], tmp_path / "wrong", "a test", CPU)


def test_two_jobs_get_different_cards(monkeypatch):
    import os

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,7")
    with claim_card():
        first = os.environ["CUDA_VISIBLE_DEVICES"]
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,7")
        with claim_card():
            assert (first, os.environ["CUDA_VISIBLE_DEVICES"]) == ("4", "7")
