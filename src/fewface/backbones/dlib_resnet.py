"""dlib's face ResNet in torch, read straight from the file that dlib publishes.

This way it needs no compiler, and runs in the same fast runtimes as every other backbone.
"""

import io
import re
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

# Channels and stride of each residual block.
BLOCKS = (
    *[(32, 1)] * 3,
    *[(64, 2), (64, 1), (64, 1), (64, 1)],
    *[(128, 2), (128, 1), (128, 1)],
    *[(256, 2), (256, 1), (256, 1)],
    (256, 2),
)
CHANNEL_MEANS = (122.782, 117.001, 104.298)


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(inputs, outputs, 3, stride, padding=int(stride == 1))
        self.second = nn.Conv2d(outputs, outputs, 3, padding=1)
        self.stride, self.added_channels = stride, outputs - inputs

    def forward(self, x: Tensor) -> Tensor:
        change = self.second(self.first(x).relu())
        if self.stride > 1:  # dlib adds tensors of unequal shape by padding each with zeros
            x = functional.pad(functional.avg_pool2d(x, 2), (0, 0, 0, 0, 0, self.added_channels))
            gap = int(x.shape[-1] - change.shape[-1])
            change = functional.pad(change, (0, gap, 0, gap))
        return (x + change).relu()


class DlibResNet(nn.Module):
    """Takes RGB / 256, 150×150."""

    means: Tensor

    def __init__(self, weights: bytes) -> None:
        super().__init__()
        self.register_buffer("means", torch.tensor(CHANNEL_MEANS).view(3, 1, 1) / 256)
        self.stem = nn.Conv2d(3, 32, 7, 2)
        widths = [32, *(width for width, _ in BLOCKS)]
        self.blocks = nn.Sequential(*(Block(widths[i], *block) for i, block in enumerate(BLOCKS)))
        self.project = nn.Linear(256, 128, bias=False)

        tensors = _layer_parameters(weights)
        for conv in (module for module in self.modules() if isinstance(module, nn.Conv2d)):
            kernel, bias = next(tensors).split([conv.weight.numel(), conv.out_channels])
            scale, shift = next(tensors).chunk(2)  # the affine layer after it is folded in
            kernel = kernel.view_as(conv.weight) * scale.view(-1, 1, 1, 1)
            conv.load_state_dict({"weight": kernel, "bias": bias * scale + shift})
        self.project.load_state_dict({"weight": next(tensors).view(256, 128).T})

    def forward(self, x: Tensor) -> Tensor:
        x = functional.max_pool2d(self.stem(x - self.means).relu(), 3, 2)
        return self.project(self.blocks(x).mean((2, 3)))


def _layer_parameters(data: bytes) -> Iterator[Tensor]:
    """Each layer's name is followed by a tensor: a version, four sizes, and the floats."""
    stream = io.BytesIO(data)
    # The last layer states its two widths first.
    layer_name = re.compile(rb"\x01\x05con_\d|\x01\x07affine_|\x01\x04fc_\d\x01\x80\x02\x00\x01")
    while found := layer_name.search(data, stream.tell()):
        stream.seek(found.end())
        # An integer is one byte of length and then that many bytes.
        _, *shape = (int.from_bytes(stream.read(stream.read(1)[0]), "little") for _ in range(5))
        yield torch.from_numpy(np.frombuffer(stream.read(4 * int(np.prod(shape))), "<f4").copy())
