"""Every backbone that fewface knows: what it takes in, where it comes from, and on what terms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from fewface.downloads import INSIGHTFACE_RELEASE, Download, Zipped
from fewface.faces.framing import ARCFACE_SIDE, ARCFACE_TEMPLATE, Framing, Template

FACENET_RELEASE = "https://github.com/timesler/facenet-pytorch/releases/download/v2.2.9/"
# The median of MTCNN's landmarks in face chips cut by dlib itself, made symmetric.
DLIB_TEMPLATE = ((47.0, 45.1), (102.2, 45.1), (74.6, 77.6), (51.2, 106.2), (98.0, 106.2))


@dataclass(frozen=True)
class Backbone:
    name: str
    architecture: Literal["facenet", "dlib", "onnx", "resnet10", "resnet50", "convnet"]
    side: int
    licence: str
    source: str
    download: Download | None = None
    mean: float = 127.5
    spread: float = 128.0
    bgr: bool = False
    template: Template | None = None  # None: FaceNet's upright, squeezed box
    margin: float = 1.0  # how much wider than FaceNet's a box must be cut to hold its view
    by_landmarks: bool = False  # its view is ArcFace's, which can be cut from the photo directly
    detector: str = "mtcnn"  # under `detector: auto`
    # The cosine above which its makers call two faces one person. Only the baseline uses it.
    customary_cosine: float | None = None
    # The share of wrong pairs that are less alike than nearly any baby and the adult it became.
    plainly_different: float = 0.35

    @property
    def is_trained_here(self) -> bool:
        return self.architecture in ("resnet10", "resnet50", "convnet")

    @property
    def can_be_tuned(self) -> bool:
        return self.architecture not in ("onnx", "dlib")


def framing_for(backbones: Sequence[Backbone]) -> Framing:
    """One crop serves all the backbones: the view that they share, or the widest box needed."""
    if all(backbone.by_landmarks for backbone in backbones):
        return Framing(by_landmarks=True)
    return Framing(margin=max(backbone.margin for backbone in backbones))


def _facenet(name: str, data: str, file: str, sha256: str | None = None) -> Backbone:
    licence = f"MIT code; weights trained on {data}, which is for non-commercial use"
    download = Download(file, FACENET_RELEASE + file, sha256)
    at_distance_1_1 = 0.395
    return Backbone(
        name, "facenet", 160, licence, "facenet-pytorch", download, customary_cosine=at_distance_1_1
    )


def _arcface(name: str, pack: str, file: str, sha256: str) -> Backbone:
    return replace(
        _ONNX,
        name=name,
        licence="non-commercial research only",
        source=f"InsightFace's {pack}",
        download=Zipped(file, f"{INSIGHTFACE_RELEASE}{pack}.zip", sha256),
        detector="scrfd",
        customary_cosine=0.4,
        plainly_different=0.6,
    )


_TRAINED = Backbone("resnet10", "resnet10", 96, "that of the reference photos", "trained here")
_ONNX = Backbone(
    "onnx",
    "onnx",
    ARCFACE_SIDE,
    "as its maker says",
    "your own file",
    spread=127.5,
    template=ARCFACE_TEMPLATE,
    margin=1.2,
    by_landmarks=True,
)
_DLIB_FILE = "dlib_face_recognition_resnet_model_v1.dat.bz2"
_SFACE_FILE = "face_recognition_sface_2021dec.onnx"

BACKBONES = {
    backbone.name: backbone
    for backbone in (
        _arcface(
            "arcface-small",
            "buffalo_sc",
            "w600k_mbf.onnx",
            "9cc6e4a75f0e2bf0b1aed94578f144d15175f357bdc05e815e5c4a02b319eb4f",
        ),
        _arcface(
            "arcface",
            "buffalo_l",
            "w600k_r50.onnx",
            "4c06341c33c2ca1f86781dab0e829f88ad5b64be9fba56e56bc9ebdefc619e43",
        ),
        _facenet(
            "facenet-vggface2",
            "VGGFace2",
            "20180402-114759-vggface2.pt",
            "281cebca8662831adb987a874bdcb36e73f5b1c6dc5ee5878f305e985625d99b",
        ),
        _facenet("facenet-casia", "CASIA-WebFace", "20180408-102900-casia-webface.pt"),
        Backbone(
            "dlib",
            "dlib",
            150,
            "public domain (CC0); trained in part on non-commercial data",
            "Davis King's dlib-models",
            Download(
                _DLIB_FILE, f"https://github.com/davisking/dlib-models/raw/master/{_DLIB_FILE}"
            ),
            mean=0,
            spread=256,
            template=DLIB_TEMPLATE,
            customary_cosine=0.907,  # a distance of 0.6, between vectors about 1.4 long
        ),
        replace(
            _ONNX,
            name="sface",
            licence="Apache-2.0",
            source="OpenCV Zoo",
            download=Download(
                _SFACE_FILE,
                f"https://huggingface.co/opencv/face_recognition_sface/resolve/main/{_SFACE_FILE}",
                "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
            ),
            mean=0,
            spread=1,
            customary_cosine=0.363,
        ),
        _ONNX,
        _TRAINED,
        replace(_TRAINED, name="resnet50", architecture="resnet50"),
        replace(_TRAINED, name="convnet", architecture="convnet", side=64),
    )
}
