"""Training the VAE on KL divergence plus a perceptual loss."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fewface.arrays import Pixels
from fewface.augment.settings import TrainVae
from fewface.augment.vae import SIDE, Vae
from fewface.runtime.training_loop import Run, as_images, train, warm_cosine


class VaeLoss(nn.Module):
    def __init__(self, vae: Vae, early_layers: nn.Module, settings: TrainVae) -> None:
        super().__init__()
        self.vae, self.settings = vae, settings
        self.early_layers = early_layers.eval().requires_grad_(False)

    def forward(self, images: Tensor) -> Tensor:
        mean, log_variance = self.vae.encode(images)
        rebuilt = self.vae.decode(mean + torch.randn_like(mean) * (log_variance / 2).exp())
        loss = self.settings.kl_weight * kl_divergence(mean, log_variance)
        loss = loss + self.settings.pixel_weight * functional.mse_loss(rebuilt.float(), images)
        if self.settings.perceptual_weight:
            loss = loss + self.settings.perceptual_weight * self.perceptual(rebuilt, images)
        return loss

    def perceptual(self, rebuilt: Tensor, images: Tensor) -> Tensor:
        """The mean squared difference at each early layer of the frozen backbone, summed."""
        if (side := self.settings.perceptual_side) != SIDE:
            rebuilt, images = (
                functional.interpolate(x, (side, side), mode="bilinear") for x in (rebuilt, images)
            )
        pairs = zip(self.early_layers(rebuilt), self.early_layers(images), strict=True)
        return torch.stack([_MeanSquare.apply(made - real) for made, real in pairs]).sum()


class _MeanSquare(torch.autograd.Function):
    """Autocast would copy these large tensors to fp32 twice, which costs more than the layers."""

    @staticmethod
    def forward(context: torch.autograd.function.FunctionCtx, difference: Tensor) -> Tensor:
        context.save_for_backward(difference)
        return (difference * difference).mean((1, 2, 3)).float().mean()

    @staticmethod
    def backward(context: torch.autograd.function.FunctionCtx, *gradients: Tensor) -> Tensor:
        (difference,) = context.saved_tensors  # type: ignore[attr-defined]
        return difference * (gradients[0] * 2 / difference.numel())


def kl_divergence(mean: Tensor, log_variance: Tensor) -> Tensor:
    """From the unit Gaussian: summed over the latent vector, averaged over the batch."""
    return (mean.square() + log_variance.exp() - log_variance - 1).sum(1).mean() / 2


def train_vae(
    faces: Pixels, early_layers: nn.Module, settings: TrainVae, run: Run
) -> tuple[Vae, list[float]]:
    """`faces` are [count, SIDE, SIDE, 3]."""
    torch.manual_seed(run.seed)
    vae = Vae(settings.latent)
    loss = VaeLoss(vae, early_layers, settings)
    loss.to(run.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    if settings.compile:
        loss.compile(mode="reduce-overhead")
    pixels = torch.from_numpy(faces).to(run.device)

    def batch_loss() -> Tensor:
        batch = pixels[torch.randint(len(pixels), (settings.batch_size,), device=run.device)]
        batch[::2] = batch[::2].flip(2)
        return loss(as_images(batch))

    optimizer = torch.optim.Adam(vae.parameters(), settings.learning_rate, fused=True)
    return vae, train(vae, optimizer, batch_loss, run, warm_cosine if settings.anneal else None)
