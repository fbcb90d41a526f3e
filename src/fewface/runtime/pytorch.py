"""Networks run by torch: the GPU path, and in fp32 the reference that the others must match."""

import torch
from torch import Tensor, nn

from fewface.arrays import Floats, Pixels
from fewface.runtime.network import Blueprint


class FromPixels(nn.Module):
    """A blueprint's network behind its normalisation, so that callers hand over plain bytes."""

    def __init__(self, blueprint: Blueprint, dtype: torch.dtype = torch.float32) -> None:
        super().__init__()
        self.network = blueprint.build().to(dtype)
        self.mean, self.spread, self.dtype = blueprint.mean, blueprint.spread, dtype
        self.eval().requires_grad_(False)

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        images = (pixels.permute(0, 3, 1, 2).to(self.dtype) - self.mean) / self.spread
        outputs = self.network(images)
        return outputs if isinstance(outputs, tuple) else (outputs,)


class TorchNetwork:
    def __init__(self, blueprint: Blueprint, device: str, half: bool) -> None:
        module = FromPixels(blueprint, torch.float16 if half else torch.float32)
        self._module = module.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._device = device

    @torch.inference_mode()
    def __call__(self, pixels: Pixels) -> tuple[Floats, ...]:
        outputs = self._module(torch.from_numpy(pixels.copy()).to(self._device))
        return tuple(output.float().cpu().numpy() for output in outputs)
