"""Networks run by torch: the GPU path, and in fp32 the reference that the others must match."""

from pathlib import Path

import torch
from torch import Tensor, nn

from fewface.arrays import Floats, Pixels
from fewface.runtime.network import Blueprint


class FromPixels(nn.Module):
    """A blueprint's network behind its normalisation, so that callers hand over plain bytes."""

    def __init__(self, blueprint: Blueprint, dtype: torch.dtype = torch.float32) -> None:
        super().__init__()
        if isinstance(blueprint.source, Path):
            from fewface.runtime.onnx_modules import OnnxModule, read_onnx

            self.network: nn.Module = OnnxModule(read_onnx(blueprint.source))
        else:
            self.network = blueprint.source()
        self.mean, self.spread, self.dtype = blueprint.mean, blueprint.spread, dtype
        self.to(dtype).eval().requires_grad_(False)

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        images = (pixels.permute(0, 3, 1, 2).to(self.dtype) - self.mean) / self.spread
        outputs = self.network(images)
        return outputs if isinstance(outputs, tuple) else (outputs,)


class TorchNetwork:
    def __init__(self, blueprint: Blueprint, device: str, half: bool) -> None:
        # An ONNX graph also computes sizes in floats, so there only the layers are halved.
        self._autocast = half and isinstance(blueprint.source, Path)
        dtype = torch.float16 if half and not self._autocast else torch.float32
        self._module = FromPixels(blueprint, dtype).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._device = device

    @torch.inference_mode()
    def __call__(self, pixels: Pixels) -> tuple[Floats, ...]:
        with torch.autocast(self._device, torch.float16, enabled=self._autocast):
            outputs = self._module(torch.from_numpy(pixels.copy()).to(self._device))
        return tuple(output.float().cpu().numpy() for output in outputs)
