"""The one training loop: mixed precision where it is faster, and resumable to the step."""

import math
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from fewface.errors import FewfaceError
from fewface.files import atomic, remove_leftovers
from fewface.progress import track

CHECKPOINT_SECONDS = float(os.environ.get("FEWFACE_CHECKPOINT_SECONDS", 15))


@dataclass(frozen=True)
class Run:
    label: str
    steps: int
    seed: int
    device: str
    # Its name must carry a fingerprint of the settings and data, or other runs would resume it.
    checkpoint: Path | None = None


def mixed_precision(device: str) -> torch.autocast:
    """bf16 where the hardware has it. Emulated, it is several times slower than fp32."""
    if device == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        from fewface.runtime.cpu import precision

        native = precision() == "bf16"
    return torch.autocast(device, torch.bfloat16, enabled=native)


def as_images(pixels: Tensor) -> Tensor:
    """uint8 [batch, height, width, 3] to floats from -1 to 1, [batch, 3, height, width]."""
    return (pixels.permute(0, 3, 1, 2).float() - 127.5) / 128


def warm_cosine(done: float) -> float:
    return min(1, 0.1 + done * 18) * (1 + math.cos(math.pi * done)) / 2


def paper_sgd(model: nn.Module, learning_rate: float) -> torch.optim.SGD:
    """With the low-shot paper's momentum and weight decay."""
    return torch.optim.SGD(model.parameters(), learning_rate, 0.9, weight_decay=1e-4, fused=True)


def train(
    model: nn.Module,
    optimizer: torch.optim.Optimizer,
    batch_loss: Callable[[], Tensor],
    run: Run,
    schedule: Callable[[float], float] | None = None,
) -> list[Any]:
    """Minimise `batch_loss`, which draws its batch from torch's generator, and may be a vector of
    terms. Returns its value at each step."""
    rates = [group["lr"] for group in optimizer.param_groups]
    losses, first = torch.zeros(0), 0
    if run.checkpoint:
        remove_leftovers(run.checkpoint.parent, run.checkpoint.name)
    if run.checkpoint and run.checkpoint.exists():
        state = torch.load(run.checkpoint, map_location=run.device, weights_only=True)
        model.load_state_dict(state["model"])
        optimizer.load_state_dict(state["optimizer"])
        losses, first = state["losses"], state["step"]
        print(f"{run.label}: resuming at step {first} of {run.steps}", flush=True)

    saved_at = time.monotonic()
    for step in track(range(first, run.steps), run.label):
        # Seeded by the step, so a resumed run draws what an unbroken one would have.
        torch.manual_seed(run.seed * 1_000_003 + step)
        for group, rate in zip(optimizer.param_groups, rates, strict=True):
            group["lr"] = rate * schedule(step / run.steps) if schedule else rate
        optimizer.zero_grad()
        with mixed_precision(run.device):
            loss = batch_loss()
        loss.sum().backward()
        optimizer.step()
        if not step:
            losses = torch.zeros(run.steps, *loss.shape, device=run.device)
        losses[step] = loss.detach()
        if run.checkpoint and time.monotonic() - saved_at > CHECKPOINT_SECONDS:
            state = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
            with atomic(run.checkpoint) as partial:
                torch.save(state | {"losses": losses, "step": step + 1}, partial)
            saved_at = time.monotonic()

    if not losses.isfinite().all():
        raise FewfaceError(f"{run.label}: the loss diverged; lower its learning_rate")
    model.eval()
    return losses.tolist()
