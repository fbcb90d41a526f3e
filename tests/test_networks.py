"""The fast paths against plain fp32 torch, and against the networks' makers."""

import bz2
from dataclasses import replace

import numpy as np
import pytest
import torch
from support.hardware import CPU, EVERY_RUNTIME, GPU_PATH
from support.pictures import portrait

from fewface.arrays import unit
from fewface.backbones.early_layers import early_layers
from fewface.backbones.embedder import Embedder, blueprint, distances, view
from fewface.backbones.embedding_table import Embedded
from fewface.backbones.pinning import from_file
from fewface.backbones.preparation import save_trained
from fewface.backbones.registry import BACKBONES, framing_for
from fewface.backbones.training import train_network
from fewface.config import load_config
from fewface.errors import UsageError
from fewface.faces.framing import Framing
from fewface.faces.scan import Scanner
from fewface.faces.weights import PinnedDetector
from fewface.recognize.limits import measure_limits
from fewface.runtime.pytorch import TorchNetwork
from fewface.runtime.training_loop import Run, as_images


def crops_of(photos, framing):
    scans = Scanner(PinnedDetector("mtcnn"), framing, CPU).scan(photos)
    return [scan.faces[0].crop for scan in scans]


@pytest.fixture(scope="module")
def photos(photo):
    return [portrait(photo(person, number)) for person in (1, 2, 3) for number in (1, 3)]


@pytest.fixture(scope="module", params=["arcface-small", "facenet-casia", "dlib"])
def pinned(request, weights, facenet_weights, dlib_weights):
    files = weights | {"facenet-casia": facenet_weights, "dlib": dlib_weights}
    return from_file(BACKBONES[request.param], files[request.param], "a test", CPU)


@pytest.fixture(scope="module")
def crops(photos, pinned):
    return crops_of(photos, framing_for([pinned.backbone]))


@EVERY_RUNTIME
def test_embeddings_agree_with_fp32_torch(pinned, crops, hardware):
    embedder = Embedder([pinned], hardware)
    pixels = np.stack([view(crop, pinned.backbone, embedder.framing) for crop in crops[:3]])
    plain = unit(TorchNetwork(blueprint(pinned), "cpu", half=False)(pixels)[0])
    assert (embedder(crops[:3]) * plain).sum(1).min() > 0.999


def test_the_early_layers_pass_a_gradient_to_the_picture(pinned, crops):
    images = as_images(torch.tensor(np.stack([crop.pixels[::4, ::4] for crop in crops])))
    layers = early_layers(pinned.backbone, pinned.path, images)
    features = layers(images.requires_grad_())
    assert len(features) > 1
    (gradient,) = torch.autograd.grad(features[-1].square().mean(), images)
    assert (gradient.flatten(1).norm(dim=1) > 0).all()


def test_the_convnet_runs_as_it_was_trained_and_lends_its_early_layers(tmp_path, photos):
    backbone, crops = replace(BACKBONES["convnet"], side=36), crops_of(photos, Framing())
    pixels = np.stack([view(crop, backbone, Framing()) for crop in crops])
    settings, run = load_config().train_backbone, Run("", 5, 0, "cpu")
    network = train_network(backbone, pixels, np.arange(6) // 2, settings, run).network
    pinned = save_trained(network, tmp_path / "w.pt", backbone=backbone, origin="", hardware=CPU)
    images = as_images(torch.tensor(pixels))
    plain = unit(network(images).numpy(force=True))
    assert (Embedder([pinned], CPU)(crops) * plain).sum(1).min() > 0.99
    early = early_layers(backbone, pinned.path, images)(images)[-1]
    torch.testing.assert_close(early, network.convolutions[:3](images), atol=1e-4, rtol=0)


def test_people_are_told_apart_at_the_distance_that_the_reference_gives(pinned, crops, photo):
    embedder, others = Embedder([pinned], CPU), np.arange(20)
    faces = crops_of([portrait(photo(21 + person, 1)) for person in others], embedder.framing)
    reference = Embedded(list(map(str, others)), others, embedder(faces), others)
    vectors = embedder(crops)
    apart = distances(vectors[:, None], vectors, [pinned])
    same = np.arange(6)[:, None] // 2 == np.arange(6) // 2
    assert apart[same].max() < measure_limits(reference, [pinned]).same_person < apart[~same].mean()


def test_dlib_matches_dlib_itself(tmp_path, dlib_weights):
    """The numbers are from dlib's compute_face_descriptor on the same pattern."""
    pattern = (np.indices((150, 150, 3)).T @ (3, 5, 40) % 256).T.astype(np.uint8)
    (tmp_path / "dlib.dat.bz2").write_bytes(bz2.compress(dlib_weights.read_bytes(), 1))
    pinned = from_file(BACKBONES["dlib"], tmp_path / "dlib.dat.bz2", "a test", GPU_PATH)
    ((vector,),) = TorchNetwork(blueprint(pinned), "cpu", half=False)(pattern[None])
    assert vector[:4] == pytest.approx([-0.06087, 0.16313, 0.04348, -0.02021], abs=1e-4)


def test_the_published_facenet_files_have_a_logits_layer(tmp_path, facenet_weights):
    state = torch.load(facenet_weights) | {
        "logits.weight": torch.zeros(9, 512),
        "logits.bias": torch.zeros(9),
    }
    torch.save(state, tmp_path / "published.pt")
    assert (
        from_file(BACKBONES["facenet-vggface2"], tmp_path / "published.pt", "", GPU_PATH).width
        == 512
    )


@pytest.mark.parametrize("name", BACKBONES)
def test_a_wrong_weights_file_is_refused(tmp_path, name):
    (tmp_path / "wrong").write_bytes(b"not weights")
    with pytest.raises(UsageError, match="wrong"):
        from_file(BACKBONES[name], tmp_path / "wrong", "a test", CPU)
