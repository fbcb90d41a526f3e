"""A backbone's first layers, for a perceptual loss on RGB images from -1 to 1."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from fewface.backbones.networks import build
from fewface.backbones.registry import Backbone
from fewface.faces.mtcnn import pretrained_network

ONNX_LAYERS = 3


class Stacked(nn.ModuleList):
    """Layers that feed each other. It returns the output of each."""

    def forward(self, images: Tensor) -> list[Tensor]:
        return [images := layer(images) for layer in self]


class OnnxLayers(nn.Module):
    """The outputs of an ONNX file's first convolutions. Each is scaled to a spread of 1 on
    `sample`, which is about FaceNet's, so that the weights of the VAE's losses suit any file."""

    def __init__(self, backbone: Backbone, weights: Path, sample: Tensor) -> None:
        from fewface.runtime.onnx_modules import first_convolutions

        super().__init__()
        self.layers = first_convolutions(weights, ONNX_LAYERS)
        self._backbone = backbone
        with torch.no_grad():
            self._scales = [1 / float(each.std()) for each in self._features(sample)]

    def forward(self, images: Tensor) -> list[Tensor]:
        return [a * b for a, b in zip(self._features(images), self._scales, strict=True)]

    def _features(self, images: Tensor) -> tuple[Tensor, ...]:
        pixels = (images.flip(1) if self._backbone.bgr else images) * 128 + 127.5
        return self.layers((pixels - self._backbone.mean) / self._backbone.spread)


def early_layers(backbone: Backbone, weights: Path, sample: Tensor) -> nn.Module:
    """A module that maps images to a list of feature maps. `sample` is a batch of faces."""
    if backbone.architecture == "onnx":
        return OnnxLayers(backbone, weights, sample)
    if backbone.architecture == "dlib":
        # Its stem keeps little detail at 64×64. MTCNN's last network has also learnt faces.
        net: Any = pretrained_network("ONet")
        return Stacked(
            [nn.Sequential(net.conv1, net.prelu1), nn.Sequential(net.pool1, net.conv2, net.prelu2)]
        )
    net = build(backbone, weights)
    if backbone.architecture == "facenet":
        stem = (net.conv2d_1a, net.conv2d_2a, net.conv2d_2b)
        return Stacked(_folded(layer.conv, layer.bn) for layer in stem)
    if backbone.architecture == "convnet":
        return Stacked(_folded(conv, norm) for conv, norm, _ in net.convolutions[:3])
    return Stacked([_folded(net.conv1, net.bn1), nn.Sequential(net.maxpool, net.layer1)])


def _folded(conv: nn.Conv2d, norm: nn.BatchNorm2d) -> nn.Module:
    return nn.Sequential(fuse_conv_bn_eval(conv, norm), nn.ReLU(inplace=True))
