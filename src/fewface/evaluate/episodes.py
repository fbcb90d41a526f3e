"""One-shot episodes drawn from the reference people, on which recipes are compared."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewface.arrays import Floats, Ints
from fewface.augment.hallucination import learn_hallucinator
from fewface.augment.kinds import Kind, look_of
from fewface.augment.verification import Variants, select
from fewface.backbones.embedder import distances
from fewface.backbones.training_loop import Run
from fewface.backbones.weights import Pinned
from fewface.errors import FewfaceError
from fewface.evaluate.baseline import baseline_scores
from fewface.evaluate.metrics import Outcomes, truth_of
from fewface.recognize.enrolment import Shards
from fewface.recognize.head import FEWEST_REFERENCE_PEOPLE, Head, finetune, pretrain
from fewface.settings import Finetune, Hallucination, Tune, Verify
from fewface.tables import read_column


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


class Made(NamedTuple):
    variants: Variants
    kinds: NDArray[np.object_]
    distances: Floats

    def kept(self, recipe: Recipe) -> Variants:
        wanted = select(self.variants.photos, self.kinds, self.distances, recipe.verify)
        wanted &= np.isin(self.kinds, recipe.kinds)
        return Variants(*(column[wanted] for column in self.variants))


class Episodes:
    def __init__(
        self,
        varied: Shards,
        covered: Shards,
        backbones: Sequence[Pinned],
        settings: Tune,
        hallucination: Hallucination,
        seed: int,
    ) -> None:
        self._photos, self._backbones = varied.photos, backbones
        self._settings, self._hallucination, self._seed = settings, hallucination, seed
        self._widths = [pinned.width for pinned in backbones]
        self._covered = Variants.join(covered.kept())
        keys = read_column(varied.embeddings, "key")[self._photos.rows]
        place_of = {key: place for place, key in enumerate(keys)}
        kinds = read_column(varied.variants, "kind")
        self._variants = Variants(
            read_column(varied.variants, "vector"),
            np.array([place_of[key] for key in read_column(varied.variants, "key")]),
            np.array([look_of(kind) for kind in kinds]),
        )
        self._made = Made(self._variants, kinds, read_column(varied.verified, "distance"))
        random = np.random.default_rng(seed)
        self._episodes = [
            each for _ in range(settings.episodes // 2) for each in self._draw(random)
        ]
        self._head, self._imagined = cache(self._pretrain), cache(self._hallucinate)
        self.run = cache(self._run)

    def _hallucinate(self, index: int) -> Made:
        """Learnt from the episode's cohort alone. The workflow's own hallucinator has seen the
        probes with their names."""
        episode, settings = self._episodes[index], self._hallucination
        cohort, run = self._photos.where(episode.cohort), Run("", settings.steps, self._seed, "cpu")
        learnt = learn_hallucinator(cohort.vectors, cohort.people, settings, run)
        sources = episode.gallery.repeat(settings.per_face)
        seeds = self._photos.vectors[sources]
        vectors = learnt.embeddings(seeds, self._widths, np.random.default_rng(self._seed))
        kinds = np.full(len(sources), "hallucination", object)
        variants = Variants(vectors, sources, np.zeros_like(sources))
        return Made(variants, kinds, distances(vectors, seeds, self._backbones))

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
        drawn = [self._made.kept(recipe)] if recipe else []
        for index, episode in enumerate(self._episodes):
            enrolled, tests = self._photos.where(episode.gallery), self._photos.where(episode.tests)
            (covers,) = np.nonzero(
                np.isin(self._variants.photos, episode.tests) & (self._variants.looks > 0)
            )
            sources = np.r_[episode.tests, self._variants.photos[covers]]
            faces = np.vstack([tests.vectors, self._variants.vectors[covers]])
            truth = truth_of(tests, enrolled.names)[np.searchsorted(episode.tests, sources)]
            if recipe:
                variants = Variants.join([*drawn, self._imagined(index).kept(recipe)])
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
