import pytest
import torch

from fewface.runtime.network import Hardware
from fewface.runtime.pytorch import TorchNetwork


class Torch(Hardware):
    """The GPU's code path, on a GPU if there is one."""

    def load(self, blueprint):
        return TorchNetwork(blueprint, "cuda" if torch.cuda.is_available() else "cpu", half=True)


CPU, GPU_PATH = Hardware("cpu", 2), Torch("cpu", 2)
EVERY_RUNTIME = pytest.mark.parametrize("hardware", [CPU, GPU_PATH], ids=["openvino", "half"])
