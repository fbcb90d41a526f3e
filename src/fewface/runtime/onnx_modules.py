"""ONNX files as torch modules, to run on a GPU and to train through."""

import warnings
from pathlib import Path

import onnx
import torch
from onnx2pytorch import ConvertModel
from onnx2pytorch.operations import PRelu
from torch import Tensor, nn

from fewface.errors import UsageError

# It warns of every option that it reads past. `Hardware.load` checks the outcome instead.
warnings.filterwarnings("ignore", module="onnx2pytorch")


class OnnxModule(nn.Module):
    def __init__(self, model: onnx.ModelProto) -> None:
        super().__init__()
        self.graph = ConvertModel(model)
        for name, layer in list(self.graph.named_children()):
            if isinstance(layer, PRelu):
                setattr(self.graph, name, _ChannelPRelu())
        self._is_fixed = _batch_of(model).dim_value == 1

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        if self._is_fixed and len(images) > 1:
            return tuple(map(torch.cat, zip(*map(self, images.split(1)), strict=True)))
        outputs = self.graph(images)
        return tuple(outputs) if isinstance(outputs, list) else (outputs,)


class _ChannelPRelu(PRelu):
    """One pass over the tensor instead of four, where there is a slope for each channel."""

    def forward(self, features: Tensor, slopes: Tensor) -> Tensor:
        if features.ndim == 4 and slopes.shape[-3:] == (slopes.numel(), 1, 1):
            return torch.prelu(features, slopes.flatten().to(features.dtype))
        return super().forward(features, slopes)


def read_onnx(path: Path) -> onnx.ModelProto:
    return onnx.load_from_string(path.read_bytes())


def first_convolutions(path: Path, count: int) -> OnnxModule:
    """The network as far as its first convolutions, with the output of each."""
    model = read_onnx(path)
    graph = model.graph
    places = [place for place, node in enumerate(graph.node) if node.op_type == "Conv"][:count]
    if not places:
        raise UsageError(
            "train_vae.perceptual_weight: set it to 0, since this ONNX model has no convolution"
        )
    del graph.node[places[-1] + 1 :], graph.output[:]
    graph.output.extend(onnx.ValueInfoProto(name=graph.node[place].output[0]) for place in places)
    _batch_of(model).dim_param = "batch"  # only the last layers of a fixed file need it fixed
    return OnnxModule(model)


def _batch_of(model: onnx.ModelProto) -> onnx.TensorShapeProto.Dimension:
    constants = {tensor.name for tensor in model.graph.initializer}  # old files list them as inputs
    (images,) = (each for each in model.graph.input if each.name not in constants)
    return images.type.tensor_type.shape.dim[0]
