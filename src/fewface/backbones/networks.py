"""The backbones as torch modules."""

import bz2
import math
from pathlib import Path

import facenet_pytorch
import torch
from torch import Tensor, nn
from torchvision.models import resnet
from torchvision.ops import Conv2dNormActivation

from fewface.backbones.dlib_resnet import DlibResNet
from fewface.backbones.registry import Backbone
from fewface.errors import UsageError
from fewface.runtime.state_dicts import load_state_dict


class FaceResNet(resnet.ResNet):
    def __init__(self, architecture: str) -> None:
        if architecture == "resnet10":
            super().__init__(resnet.BasicBlock, [1, 1, 1, 1], zero_init_residual=True)
        else:
            super().__init__(resnet.Bottleneck, [3, 4, 6, 3], zero_init_residual=True)
        self.width = self.inplanes
        self.fc: nn.Module = nn.BatchNorm1d(self.width)
        self.register_buffer("whitening", torch.eye(self.width))

    def forward(self, images: Tensor) -> Tensor:
        return super().forward(images) @ self.whitening


class FaceConvNet(nn.Module):
    """Six convolutions, then a linear layer in place of a ResNet's average. Faces are aligned, so
    where a feature lies says much, and keeping that saves learning it from many photos."""

    def __init__(self, side: int) -> None:
        super().__init__()
        shapes = ((3, 32, 2), (32, 32, 1), (32, 64, 2), (64, 64, 1), (64, 128, 2), (128, 128, 1))
        self.convolutions = nn.Sequential(
            *(Conv2dNormActivation(before, after, 3, stride) for before, after, stride in shapes)
        )
        self.width = 256
        self.linear = nn.Sequential(
            nn.Flatten(), nn.Dropout(0.2), nn.Linear(128 * math.ceil(side / 8) ** 2, self.width)
        )
        self.fc: nn.Module = nn.BatchNorm1d(self.width)
        self.register_buffer("whitening", torch.eye(self.width))

    def forward(self, images: Tensor) -> Tensor:
        return self.fc(self.linear(self.convolutions(images))) @ self.whitening


Trainable = FaceResNet | FaceConvNet


def untrained(backbone: Backbone) -> Trainable:
    if backbone.architecture == "convnet":
        return FaceConvNet(backbone.side)
    return FaceResNet(backbone.architecture)


def build(backbone: Backbone, weights: Path) -> nn.Module:
    try:
        return _build(backbone, weights).eval()
    except Exception as error:  # a wrong file fails in as many ways as there are formats
        raise UsageError(
            f"weights: the file is damaged, or is not for {backbone.name} ({type(error).__name__})"
        ) from error


def _build(backbone: Backbone, weights: Path) -> nn.Module:
    if backbone.architecture == "dlib":
        data = weights.read_bytes()
        return DlibResNet(bz2.decompress(data) if data.startswith(b"BZh") else data)
    state = load_state_dict(weights)
    is_facenet = backbone.architecture == "facenet"
    network = facenet_pytorch.InceptionResnetV1() if is_facenet else untrained(backbone)
    network.load_state_dict({k: v for k, v in state.items() if not k.startswith("logits.")})
    return network
