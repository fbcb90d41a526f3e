"""Training and generation as fewface does them, and as a plain eager fp32 loop would."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.bench import Run
from fewface.arrays import unit
from fewface.augment.generation import Generators, generate_variants, load_makers
from fewface.augment.vae import DoublingConv, Vae, shrink
from fewface.augment.vae_training import kl_divergence, train_vae
from fewface.augment.verification import verify_variants
from fewface.backbones.early_layers import early_layers
from fewface.backbones.embedder import blueprint, view
from fewface.backbones.registry import framing_for
from fewface.config import load_config
from fewface.faces.face_table import main_rows, read_crops
from fewface.recognize.limits import Limits
from fewface.recognize.model_file import load_model
from fewface.records import load_record
from fewface.runtime import training_loop
from fewface.runtime.network import Hardware
from fewface.runtime.pytorch import TorchNetwork
from fewface.runtime.training_loop import as_images
from fewface.tables import Method, read_column

STEPS, FACES, PLAIN_FACES = 30, 200, 15


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - start


def _doubled(conv: nn.Conv2d, x: Tensor) -> Tensor:
    return nn.Conv2d.forward(conv, functional.interpolate(x, scale_factor=2))


def vae_step(run: Run) -> tuple[float, float]:
    settings, device = load_config().train_vae, Hardware.choose().device
    (pinned,) = load_model(run.model).pinned()
    tables = run.shards().faces
    faces = shrink(np.stack([crop.pixels for crop in read_crops(tables, main_rows(tables)[:256])]))

    def ours(steps: int) -> None:
        train_vae(faces, layers, settings, training_loop.Run("", steps, 0, device))

    sample = as_images(torch.from_numpy(faces[:64]))
    layers, plain_layers = (early_layers(pinned.backbone, pinned.path, sample) for _ in range(2))
    vae = Vae(settings.latent).to(device)
    for conv in (module for module in vae.modules() if isinstance(module, DoublingConv)):
        conv.forward = partial(_doubled, conv)
    plain_layers.to(device).requires_grad_(False)
    optimizer = torch.optim.Adam(vae.parameters(), settings.learning_rate)

    def plain(steps: int) -> None:
        for _ in range(steps):
            batch = torch.from_numpy(faces)[torch.randint(len(faces), (settings.batch_size,))]
            real = as_images(batch.to(device)).contiguous()
            mean, log_variance = vae.encode(real)
            made = vae.decode(mean + torch.randn_like(mean) * (log_variance / 2).exp())
            loss = settings.kl_weight * kl_divergence(mean, log_variance)
            loss += settings.pixel_weight * functional.mse_loss(made, real)
            loss += sum(map(functional.mse_loss, plain_layers(made), plain_layers(real)))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()

    ours(3)
    plain(3)
    return _seconds(partial(ours, STEPS)) / STEPS, _seconds(partial(plain, STEPS)) / STEPS


def variants(run: Run) -> tuple[float, float]:
    config, hardware = load_config(), Hardware.choose()
    backbones = load_model(run.model).pinned()
    faces, embeddings = run.shards().faces[0], run.shards().embeddings[0]
    generators = Generators(run.stages / "vae.pt", run.stages / "attributes.h5")
    limits = load_record(run.stages / "limits.h5", Limits)
    check, entry = config.verify.or_within(limits.same_person), backbones[0].backbone
    rows = main_rows([faces])[:FACES]

    def ours() -> None:
        with tempfile.TemporaryDirectory() as folder:
            made = Path(folder, "variants.h5")
            generate_variants(
                faces,
                embeddings,
                made,
                rows=rows,
                generators=generators,
                backbones=backbones,
                settings=config.generate,
                seed=0,
                method=Method(""),
                hardware=hardware,
            )
            verify_variants(
                made, embeddings, Path(folder, "kept"), backbones=backbones, settings=check
            )

    network = TorchNetwork(blueprint(backbones[0]), hardware.device, half=False)
    makers = load_makers(generators, config.generate, backbones, hardware.device)
    vectors, random = read_column([embeddings], "vector"), np.random.default_rng(0)

    @torch.inference_mode()
    def plain() -> list[bool]:
        """The same edits. Each face's variants go through the network as one batch."""
        torch.set_num_threads(hardware.threads)
        passed = []
        for row, crop in zip(rows[:PLAIN_FACES], read_crops([faces], rows), strict=False):
            made = [v.content for make in makers.values() for v in make(crop, vectors[row], random)]
            views = [view(each, entry, framing_for([entry])) for each in made]
            found = unit(network(np.stack(views))[0])
            passed += list(np.linalg.norm(found - vectors[row], axis=1) < check.threshold)
        return passed

    return _seconds(ours) / FACES, _seconds(plain) / PLAIN_FACES
