"""The files of an enrolment, and the stages that turn them into a head, a gallery and a model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fewface.arrays import Floats
from fewface.augment.verification import Variants, kept_variants
from fewface.backbones.choice import chosen_rows
from fewface.backbones.embedding_table import Embedded
from fewface.backbones.weights import Pinned
from fewface.errors import FewfaceError
from fewface.recognize.calibration import Evidence
from fewface.recognize.gallery import Gallery
from fewface.recognize.head import Head, finetune, pretrain
from fewface.recognize.model_file import Calibration
from fewface.settings import Finetune
from fewface.tables import read_column

TRADE_OFF_RATES = (0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1)
CONFUSABLE_SHOWN = 12


@dataclass(frozen=True)
class Shards:
    """What the per-photo stages made of one set of photos."""

    faces: Sequence[Path]
    embeddings: Sequence[Path] = ()
    choices: Sequence[Path] = ()  # without them, every main face counts
    variants: Sequence[Path] = ()
    verified: Sequence[Path] = ()

    @cached_property
    def photos(self) -> Embedded:
        return self.load("vector")

    def singles(self) -> Floats:
        """The photos' embeddings without the mirror image."""
        return self.load("single").vectors

    def load(self, column: str) -> Embedded:
        rows = chosen_rows(self.choices) if self.choices else None
        return Embedded.load(self.faces, self.embeddings, rows, column)

    def kept(self) -> Iterator[Variants]:
        return kept_variants(self.photos, self.embeddings, self.variants, self.verified)


def pretrain_head(reference: Shards, backbones: Sequence[Pinned], whitening: float) -> Head:
    widths = [pinned.width for pinned in backbones]
    covered = Variants.join([Variants.none(sum(widths)), *reference.kept()])
    return pretrain(reference.photos, covered, widths, whitening)


def finetune_head(head: Head, enrolled: Shards, settings: Finetune) -> Gallery:
    if not enrolled.photos.names:
        reasons = zip(
            read_column(enrolled.faces, "photo"),
            read_column(enrolled.choices, "skipped"),
            strict=True,
        )
        examples = [f"{photo}: {reason}" for photo, reason in reasons if reason][:3]
        raise FewfaceError(f"photos: nobody has a usable photo ({'; '.join(examples)})")
    return finetune(head, enrolled.photos, enrolled.kept(), settings)


def calibrate_gallery(
    gallery: Gallery, head: Head, enrolled: Shards, rate: float
) -> tuple[Calibration, dict[str, Any]]:
    """The thresholds, and notes on them for the metrics and the report."""
    evidence = Evidence.gather(gallery, enrolled.photos)
    calibration = evidence.calibrate(rate)
    repeats = gallery.pair_scores(*head.repeats.swapaxes(0, 1))

    def expected(at: float) -> dict[str, float | None]:
        named = 100 * (repeats > evidence.calibrate(at).threshold).mean() if len(repeats) else None
        return {"false_accepts": 100 * at, "named": named}

    pairs = {
        frozenset((each.person, each.nearest)): each
        for each in sorted(evidence.lookalikes, key=lambda each: each.score)
    }
    closest = sorted(pairs.values(), key=lambda each: -each.score)
    # Among all these pairs, two different people should score this much one time in a hundred.
    limit = max(calibration.threshold, evidence.reference.threshold(0.01, len(gallery.names) ** 2))
    names = gallery.names
    notes = {
        "calibration": asdict(calibration),
        "reference_people": {"used": gallery.reference.shape[1], "given": len(head.names)},
        "expected": expected(rate),
        "expected_trade_off": [expected(at) for at in TRADE_OFF_RATES],
        "confusable": [
            {"names": [names[each.person], names[each.nearest]], "score": each.score}
            for each in closest[:CONFUSABLE_SHOWN]
        ],
        "warnings": [
            *_shared_photos(enrolled),
            *(
                f"{names[each.person]} and {names[each.nearest]} look like one person"
                for each in closest
                if each.is_same or each.score > limit
            ),
            *_doubtful_photos(gallery, enrolled, calibration.threshold),
        ],
    }
    return calibration, notes


def _shared_photos(enrolled: Shards) -> Iterator[str]:
    digests, ranks, paths = (read_column(enrolled.faces, c) for c in ("digest", "rank", "photo"))
    owners: dict[tuple[str, int], dict[int, str]] = defaultdict(dict)
    for person, row in zip(enrolled.photos.people, enrolled.photos.rows, strict=True):
        owners[digests[row], ranks[row]][person] = paths[row]
    for files in owners.values():
        if len(files) > 1:
            names = " and ".join(enrolled.photos.names[person] for person in files)
            yield f"one photo is enrolled under the names {names}: {', '.join(files.values())}"


def _doubtful_photos(gallery: Gallery, enrolled: Shards, threshold: float) -> Iterator[str]:
    """Photos unlike the rest of their person's, whether or not they were enrolled."""
    doubts = read_column(enrolled.choices, "doubt")
    (rows,) = np.nonzero(doubts != "")
    doubtful = Embedded.load(enrolled.faces, enrolled.embeddings, rows)
    paths = read_column(enrolled.faces, "photo")
    for person, vector, row in zip(doubtful.people, doubtful.vectors, doubtful.rows, strict=True):
        (scores,) = gallery.scores(gallery.space(vector[None]))
        scores[np.array(gallery.names) == doubtful.names[person]] = -np.inf
        other = f", and like {gallery.names[scores.argmax()]}" if scores.max() > threshold else ""
        yield f"{paths[row]}: {doubts[row]}{other}"
