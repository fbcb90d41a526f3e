"""The tune stage: which recipe does best in one-shot episodes drawn from the reference people."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from fewface.arrays import Floats, Ints
from fewface.augment.kinds import LEARNT, LOOKS, Kind, look_of
from fewface.augment.verification import Variants, select
from fewface.backbones.weights import Pinned
from fewface.config import Finetune, Tune, Verify
from fewface.errors import FewfaceError
from fewface.evaluate.baseline import baseline_scores
from fewface.evaluate.metrics import Outcomes, mean_and_interval, truth_of
from fewface.progress import track
from fewface.recognize.enrolment import Shards
from fewface.recognize.head import FEWEST_REFERENCE_PEOPLE, Head, finetune, pretrain
from fewface.tables import read_column

COVERS: tuple[Kind, ...] = ("eyes", "mouth")


@dataclass(frozen=True)
class Recipe:
    kinds: tuple[Kind, ...]
    verify: Verify
    finetune: Finetune

    def overlay(self) -> dict[str, Any]:
        sections = {"verify": self.verify.model_dump(), "finetune": self.finetune.model_dump()}
        return {"generate": {"kinds": list(self.kinds)}, **sections}

    def changing(self, section: str, **values: Any) -> "Recipe":
        return replace(self, **{section: getattr(self, section).model_copy(update=values)})


@dataclass(frozen=True)
class Episode:
    """Places among the reference photos. Nobody has two roles."""

    gallery: Ints
    tests: Ints  # probes and strangers
    cohort: Ints


class Episodes:
    def __init__(
        self,
        varied: Shards,
        covered: Shards,
        backbones: Sequence[Pinned],
        settings: Tune,
        seed: int,
    ) -> None:
        self._photos, self._settings = varied.photos, settings
        self._widths = [pinned.width for pinned in backbones]
        self._covered = Variants.join(covered.kept())
        keys = read_column(varied.embeddings, "key")[self._photos.rows]
        place_of = {key: place for place, key in enumerate(keys)}
        self._kinds = read_column(varied.variants, "kind")
        self._distances = read_column(varied.verified, "distance")
        self._variants = Variants(
            read_column(varied.variants, "vector"),
            np.array([place_of[key] for key in read_column(varied.variants, "key")]),
            np.array([look_of(kind) for kind in self._kinds]),
        )
        random = np.random.default_rng(seed)
        self._episodes = [
            each for _ in range(settings.episodes // 2) for each in self._draw(random)
        ]
        self._head = cache(self._pretrain)
        self.run = cache(self._run)

    def _draw(self, random: np.random.Generator) -> Iterator[Episode]:
        """Two episodes, in which people with several photos are enrolled and cohort by turns."""
        people, sizes = self._photos.people, np.bincount(self._photos.people)
        varied = np.isin(np.arange(len(people)), self._variants.photos)
        fillers = np.nonzero(varied & (sizes[people] == 1))[0]
        loners = random.permutation(people[~varied & (sizes[people] == 1)])
        several = random.permutation(np.nonzero(sizes > 1)[0])
        # Without people of one photo, some of the others must be the strangers.
        spare = 0 if len(loners) >= 2 * FEWEST_REFERENCE_PEOPLE else len(several) // 4
        if len(several) - spare < 2 * FEWEST_REFERENCE_PEOPLE:
            raise FewfaceError("tune: too few reference people have two photos or more")
        strangers = np.r_[loners[: len(loners) // 2], several[:spare]]
        for enrolled in np.array_split(several[spare:], 2):
            shots = [random.choice(np.nonzero(varied & (people == p))[0]) for p in enrolled]
            gallery = np.sort(np.r_[shots, fillers])
            playing = np.isin(people, np.r_[enrolled, strangers, people[fillers]])
            yield Episode(
                gallery, np.setdiff1d(np.nonzero(playing)[0], gallery), np.nonzero(~playing)[0]
            )

    def _pretrain(self, index: int, whitening: float) -> Head:
        cohort = self._episodes[index].cohort
        return pretrain(
            self._photos.where(cohort), self._covered.of(cohort), self._widths, whitening
        )

    def _run(self, recipe: Recipe | None) -> Floats:
        """[person, bare or covered, rank-1 or DIR@1%] for those enrolled. None is the baseline."""
        hits = np.zeros((len(self._photos.names), 2, 2))
        counts = np.zeros((len(hits), 2, 1))
        if recipe:
            kept = select(self._variants.photos, self._kinds, self._distances, recipe.verify)
            kept &= np.isin(self._kinds, recipe.kinds)
            variants = Variants(*(column[kept] for column in self._variants))
        for index, episode in enumerate(self._episodes):
            enrolled, tests = self._photos.where(episode.gallery), self._photos.where(episode.tests)
            (covers,) = np.nonzero(
                np.isin(self._variants.photos, episode.tests) & (self._variants.looks > 0)
            )
            sources = np.r_[episode.tests, self._variants.photos[covers]]
            faces = np.vstack([tests.vectors, self._variants.vectors[covers]])
            truth = truth_of(tests, enrolled.names)[np.searchsorted(episode.tests, sources)]
            if recipe:
                head = self._head(index, recipe.finetune.whitening)
                gallery = finetune(head, enrolled, [variants.of(episode.gallery)], recipe.finetune)
                outcomes = Outcomes.of(gallery.score_blocks(gallery.space(faces)), truth)
            else:
                outcomes = Outcomes.of(baseline_scores(enrolled, faces), truth)
            probes = outcomes.is_probe
            cells = (
                self._photos.people[sources][probes],
                (np.nonzero(probes)[0] >= len(tests.people)) * 1,
            )
            np.add.at(hits, cells, np.c_[outcomes.rank == 1, outcomes.detected(1)][probes])
            np.add.at(counts, cells, 1)
        played = counts.all((1, 2))
        return 100 * hits[played] / counts[played]

    def merit(self, recipe: Recipe | None) -> Floats:
        """For each person: the mean of rank-1 and DIR@1%, over bare and covered probes."""
        share = self._settings.covered_share
        return self.run(recipe).mean(2) @ (1 - share, share)


def search(
    episodes: Episodes, start: Recipe, offered: Sequence[Kind]
) -> tuple[list[dict[str, Any]], Recipe]:
    """One question at a time, each from the best answer so far. Returns the rows and the winner."""
    tried: dict[Recipe | None, str] = {None: "baseline"}

    def best(question: str, recipes: Iterable[Recipe]) -> Recipe:
        candidates = list(dict.fromkeys(recipes))
        for recipe in track(candidates, f"tune: {question}"):
            tried.setdefault(recipe, question)
            episodes.run(recipe)
        return max(candidates, key=lambda recipe: episodes.merit(recipe).mean())

    def of(*kinds: Kind) -> Recipe:
        return replace(start, kinds=tuple(kind for kind in offered if kind in kinds))

    singly = [kind for kind in offered if kind not in LOOKS]
    unions = [of(*COVERS, *singly), *(of(*COVERS, kind) for kind in singly)]
    winner = best("kinds", [of(), *map(of, singly), of(*COVERS), *unions, start])
    winner = best(
        "one kind more or less", [winner, *(of(*{kind} ^ set(winner.kinds)) for kind in singly)]
    )
    # The ranking only bears on learnt variants, so it is tried with each of them added.
    ranked = [
        replace(winner, kinds=of(*winner.kinds, kind).kinds).changing("verify", top_k=k, keep=keep)
        for kind in offered
        if kind in LEARNT and kind != "whole"
        for k, keep in ((1, "nearest"), (3, "nearest"), (3, "farthest"))
    ]
    winner = best("which to keep", [winner, *ranked])
    winner = best(
        "threshold", [winner, *(winner.changing("verify", threshold=t) for t in (0.9, 1.1, 1.3))]
    )
    winner = best(
        "steps", [winner, *(winner.changing("finetune", steps=n) for n in (0, 3, 10, 30, 100))]
    )
    winner = best(
        "whitening", [winner, *(winner.changing("finetune", whitening=w) for w in (0, 0.33, 1))]
    )
    return [
        _row(episodes, question, each, of(), each == winner) for each, question in tried.items()
    ], winner


def _row(
    episodes: Episodes, question: str, recipe: Recipe | None, none: Recipe, won: bool
) -> dict[str, Any]:
    (rank_1, dir_at_1), (covered_rank_1, covered_dir) = episodes.run(recipe).mean(0)
    merit, low, high = mean_and_interval(episodes.merit(recipe))
    gain, gain_low, gain_high = mean_and_interval(episodes.merit(recipe) - episodes.merit(none))
    row = {
        "question": question,
        "kinds": " ".join(recipe.kinds) or "none" if recipe else "plain cosine",
    }
    if recipe:
        row |= recipe.verify.model_dump() | recipe.finetune.model_dump(
            include={"steps", "whitening"}
        )
    return row | {
        "rank_1": rank_1,
        "dir_at_1": dir_at_1,
        "covered_rank_1": covered_rank_1,
        "covered_dir_at_1": covered_dir,
        "merit": merit,
        "low": low,
        "high": high,
        "gain_over_none": gain,
        "gain_low": gain_low,
        "gain_high": gain_high,
        "winner": won,
    }
