"""The detectors and the alignment, against insightface and facenet-pytorch themselves."""

import importlib
import sys

import numpy as np
import onnx
import pytest
from facenet_pytorch import MTCNN
from onnx import TensorProto, helper, numpy_helper
from PIL import Image
from support.hardware import CPU, EVERY_RUNTIME
from support.pictures import portrait, side_by_side

from fewface.arrays import unit
from fewface.backbones.embedder import Embedder
from fewface.backbones.pinning import from_file
from fewface.backbones.registry import BACKBONES
from fewface.errors import UsageError
from fewface.faces.align import align, fitted
from fewface.faces.detection import Detection
from fewface.faces.framing import ARCFACE_TEMPLATE, Framing
from fewface.faces.pinning import pin_detector
from fewface.faces.pyramid import Pyramid
from fewface.faces.scan import Scanner
from fewface.faces.weights import PinnedDetector

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning:insightface")


@pytest.fixture(scope="module")
def zoo():
    if sys.version_info >= (3, 15):
        pytest.skip("insightface needs onnxruntime, which has no wheel for this Python")
    return importlib.import_module("insightface.model_zoo")


@pytest.fixture(scope="module")
def group(photo):
    """Three faces, in a frame that neither tool has to resize or pad."""
    frame = Image.new("RGB", (800, 320))
    frame.paste(side_by_side(*(photo(person, 2) for person in (1, 4, 6))))
    return np.asarray(frame)


@pytest.fixture(scope="module", params=["batch axis", "as published"])
def scrfd_file(request, weights, tmp_path_factory):
    """The publisher's takes one picture, and declares numbered outputs for 640×640 alone."""
    if request.param == "batch axis":
        return weights["scrfd"]
    model = onnx.load(weights["scrfd"])
    graph, named = model.graph, list(model.graph.output)
    graph.input[0].type.tensor_type.shape.dim[0].dim_value = 1
    del graph.output[:]
    for index, output in enumerate(named):
        anchors, width = (12800, 3200, 800)[index % 3], (1, 4, 10)[index // 3]
        name, shape = str(9000 - index), f"shape{index}"
        graph.initializer.append(numpy_helper.from_array(np.array([-1, width]), shape))
        graph.node.append(helper.make_node("Reshape", [output.name, shape], [name]))
        graph.output.append(
            helper.make_tensor_value_info(name, TensorProto.FLOAT, [anchors, width])
        )
    onnx.save(model, path := tmp_path_factory.mktemp("published") / "det_500m.onnx")
    return path


@pytest.fixture(scope="module", params=["scrfd", "mtcnn"])
def detector(request, weights):
    return pin_detector(request.param, weights.get(request.param), CPU)


def assert_near(found, boxes, landmarks, box_share, landmark_share):
    order = np.argsort(boxes[:, 0])
    theirs = boxes[order, :4], landmarks[order]
    assert len(found) == 3
    for face, box, marks in zip(sorted(found, key=lambda f: f.box[0]), *theirs, strict=True):
        assert np.abs(face.box - box).max() < box_share * face.size
        assert np.abs(face.landmarks - marks).max() < landmark_share * face.size


@EVERY_RUNTIME
def test_scrfd_agrees_with_insightface(zoo, scrfd_file, group, hardware):
    boxes, landmarks = zoo.SCRFD(str(scrfd_file)).detect(group[..., ::-1], input_size=(800, 320))
    ours = pin_detector("scrfd", scrfd_file, CPU).load(hardware)
    found = ours.look(group, 0.5)
    assert_near(found, boxes, landmarks, 0.015, 0.015)
    scores = sorted(face.confidence for face in found)
    assert scores == pytest.approx(sorted(boxes[:, 4]), abs=0.02)
    # The search looks at other sizes than insightface does.
    assert_near(ours.detect([Pyramid(group)], [25])[0], boxes, landmarks, 0.1, 0.06)


@EVERY_RUNTIME
@pytest.mark.filterwarnings("ignore:Environment variable TORCH_FORCE")
def test_mtcnn_agrees_with_facenet_pytorch(group, hardware, monkeypatch):
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")  # for the oracle's own files
    boxes, _, landmarks = MTCNN(min_face_size=60).detect(Image.fromarray(group), landmarks=True)
    (found,) = PinnedDetector("mtcnn").load(hardware).detect([Pyramid(group)], [60])
    assert_near(found, boxes, landmarks, 0.08, 0.05)


def test_embeddings_agree_with_insightface(zoo, weights, group):
    from insightface.utils.face_align import norm_crop

    boxes, landmarks = zoo.SCRFD(str(weights["scrfd"])).detect(
        group[..., ::-1], input_size=(800, 320)
    )
    # Landmarks that fit the template badly, as a profile's do, and a face cut by the frame.
    squeezed = (landmarks[0] - landmarks[0, 2]) * (0.25, 1) + landmarks[0, 2]
    cases = [*landmarks, squeezed, landmarks[1] - (0, 70)]
    crops = [norm_crop(group[..., ::-1], marks.astype(np.float32)) for marks in cases]
    theirs = unit(zoo.ArcFaceONNX(str(weights["arcface-small"])).get_feat(crops))
    pinned = from_file(BACKBONES["arcface-small"], weights["arcface-small"], "a test", CPU)
    embedder = Embedder([pinned], CPU)
    faces = (Detection(boxes[0, :4], marks, 1) for marks in cases)
    ours = embedder([align(Pyramid(group), face, embedder.framing) for face in faces])
    assert (ours * theirs).sum(1).min() > 0.97


def test_a_tilted_face_is_rolled_upright(detector, photo):
    (scan,) = Scanner(detector, Framing(), CPU).scan([portrait(photo(1, 1)).rotate(20)])
    left, right = scan.faces[0].crop.landmarks[:2]
    assert abs(left[1] - right[1]) < 0.1 * (right[0] - left[0])


def test_the_five_point_view_of_a_box_puts_the_landmarks_on_the_template(detector, photo):
    (scan,) = Scanner(detector, Framing(margin=1.2), CPU).scan([portrait(photo(1, 1))])
    seen = np.pad(fitted(scan.faces[0].crop, np.array(ARCFACE_TEMPLATE), 112), ((30,), (30,), (0,)))
    ((face,),) = detector.load(CPU).detect([Pyramid(seen)], [40])
    assert np.abs(face.landmarks - 30 - ARCFACE_TEMPLATE).max() < 6


def test_a_small_face_is_found_beside_one_that_is_huge(detector, photo, tmp_path):
    scene = Image.new("RGB", (4000, 3000), (70, 63, 57))
    scene.paste(portrait(photo(1, 1), border=0).resize((2460, 3000)))
    scene.paste(portrait(photo(2, 1)).resize((176, 203)), (3300, 700))
    scene.save(tmp_path / "scene.jpg", quality=90)
    (scan,) = Scanner(detector, Framing(), CPU).scan([tmp_path / "scene.jpg"])
    huge, small = (face.box[2] - face.box[0] for face in scan.faces)
    assert huge > 1800
    assert 80 < small < 120


def test_another_network_is_refused_as_a_detector(weights, cache):
    with pytest.raises(UsageError, match=r"weights: .*w600k_mbf"):
        pin_detector("scrfd", weights["arcface-small"], CPU)
    with pytest.raises(UsageError, match="scrfd_500m"):
        from_file(BACKBONES["arcface-small"], weights["scrfd"], "a test", CPU)
