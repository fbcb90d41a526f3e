"""Every backbone that fewface knows: what it takes in, where it comes from, and on what terms."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from fewface.downloads import Download

Template = tuple[tuple[float, float], ...]  # where the five landmarks belong in the input

FACENET_RELEASE = "https://github.com/timesler/facenet-pytorch/releases/download/v2.2.9/"
ARCFACE_TEMPLATE = (
    (38.2946, 51.6963),
    (73.5318, 51.5014),
    (56.0252, 71.7366),
    (41.5493, 92.3655),
    (70.7299, 92.2041),
)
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
    margin: float = 1.0  # how much wider than FaceNet's its crop must be
    distance_scale: float = 1.0  # brings its L2 distances to FaceNet's, where 1.1 is one person

    @property
    def is_trained_here(self) -> bool:
        return self.architecture in ("resnet10", "resnet50", "convnet")


def crop_margin(backbones: Iterable[Backbone]) -> float:
    """One crop serves all the backbones, so it is as wide as the widest needs."""
    return max(backbone.margin for backbone in backbones)


def _facenet(name: str, data: str, file: str) -> Backbone:
    licence = f"MIT code; weights trained on {data}, which is for non-commercial use"
    download = Download(file, FACENET_RELEASE + file)
    return Backbone(name, "facenet", 160, licence, "facenet-pytorch", download)


_TRAINED = Backbone("resnet10", "resnet10", 96, "that of the reference photos", "trained here")
_ONNX = Backbone(
    "onnx",
    "onnx",
    112,
    "as its maker says",
    "your own file",
    spread=127.5,
    template=ARCFACE_TEMPLATE,
    margin=1.2,
)
_DLIB_FILE = "dlib_face_recognition_resnet_model_v1.dat.bz2"
_SFACE_FILE = "face_recognition_sface_2021dec.onnx"

BACKBONES = {
    backbone.name: backbone
    for backbone in (
        _facenet("facenet-vggface2", "VGGFace2", "20180402-114759-vggface2.pt"),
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
            distance_scale=2.55,  # dlib's own limit is 0.6, on vectors about 1.4 long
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
        ),
        replace(
            _ONNX,
            name="arcface",
            licence="non-commercial research only",
            source="w600k_r50.onnx from InsightFace's buffalo_l",
        ),
        _ONNX,
        _TRAINED,
        replace(_TRAINED, name="resnet50", architecture="resnet50"),
        replace(_TRAINED, name="convnet", architecture="convnet", side=64),
    )
}
