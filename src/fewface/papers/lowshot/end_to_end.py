"""The arms whose network is trained on everyone whom it must tell apart."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from fewface.arrays import Floats, Pixels, group_directions, unit
from fewface.backbones.preparation import read_views
from fewface.backbones.registry import Backbone, framing_for
from fewface.backbones.settings import TrainBackbone
from fewface.backbones.training import jitter, train_network
from fewface.errors import FewfaceError
from fewface.faces.face_table import main_rows
from fewface.papers.lowshot.methods import MIRRORED_MEAN, SOFTMAX, Copies
from fewface.papers.lowshot.scoring import ClassLabels
from fewface.runtime.training_loop import Run, as_images, mixed_precision


def best_validated(backbones: Sequence[Backbone], outcomes: Sequence[dict[str, Any]]) -> Backbone:
    """The most accurate over all people, and in a tie the first."""
    totals = {backbone.name: 0.0 for backbone in backbones}
    for outcome in outcomes:
        ((_, _, scores),) = outcome["scores"]
        totals[outcome["backbone"]] += np.mean(scores["test"]["base"] + scores["test"]["novel"])
    return max(backbones, key=lambda backbone: round(totals[backbone.name], 6))


def run_end_to_end(
    *,
    base: Sequence[Path],
    novel: Sequence[Path],
    test: Sequence[Path],
    backbone: Backbone,
    settings: TrainBackbone,
    copies: Copies,
    run: Run,
) -> dict[str, Any]:
    """`base` or `novel` may be empty."""
    labels, faces = ClassLabels(base, novel, test), [*base, *novel]
    rows, test_rows = main_rows(faces), main_rows(test)
    people = labels.people(faces)[rows]
    if len(np.unique(people)) < 2 or not len(test_rows):
        raise FewfaceError("photos: too few of them show a face to train and test a network")
    pixels = read_views(faces, rows, backbone, framing_for([backbone]))
    tests = read_views(test, test_rows, backbone, framing_for([backbone]))

    sources = np.arange(len(rows)).repeat(
        np.where(labels.is_novel[people], copies.novel, copies.base)
    )
    added = jittered(pixels[sources], run.seed) if copies.are_jittered else pixels[sources]
    everything = np.concatenate([pixels, added])
    trained = train_network(backbone, everything, np.r_[people, people[sources]], settings, run)

    @torch.no_grad()
    def embed(views: Pixels) -> Floats:
        batches = torch.from_numpy(views.copy()).to(run.device).split(64)
        with mixed_precision(run.device):
            features = torch.cat([trained.network(as_images(batch)) for batch in batches])
        return unit(features.float().cpu().numpy())

    if settings.recipe == "softmax":  # it has no bias, so a feature's length decides nothing
        own, tested = embed(pixels), embed(tests)
        name, classes = SOFTMAX, trained.classifier.weight.numpy(force=True)
    else:
        own, tested = (unit(embed(x) + embed(x[:, :, ::-1])) for x in (pixels, tests))
        name, classes = MIRRORED_MEAN, group_directions(own, people, len(labels.is_novel))
    guessed, test_guessed = ((features @ classes.T).argmax(1) for features in (own, tested))
    scores = labels.score(people, guessed, test_rows, test_guessed)
    return {"backbone": backbone.name, "scores": [(name, 0, scores)], "losses": trained.losses}


def jittered(pixels: Pixels, seed: int) -> Pixels:
    """The paper's edits: rotation, crop and scale, and flip. It left out brightness."""
    torch.manual_seed(seed)
    images = jitter(torch.from_numpy(pixels).permute(0, 3, 1, 2).float(), light=False)
    return images.permute(0, 2, 3, 1).round().byte().numpy()
