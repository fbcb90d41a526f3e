"""One-shot episodes drawn from the reference people, on which recipes are compared."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from fewface.arrays import Floats, Ints
from fewface.augment.hallucination import Hallucinator, learn_hallucinator
from fewface.augment.kinds import COVERS, look_of
from fewface.augment.settings import Hallucination
from fewface.augment.verification import Variants
from fewface.backbones.embedder import distances
from fewface.backbones.embedding_table import Embedded
from fewface.backbones.weights import Pinned
from fewface.errors import FewfaceError, UsageError
from fewface.evaluate.baseline import baseline_scores
from fewface.evaluate.metrics import STRANGER, Outcomes, truth_of
from fewface.evaluate.recipes import Candidates, Recipe
from fewface.evaluate.settings import Tune
from fewface.recognize.enrolment import Shards
from fewface.recognize.head import Head, finetune, pretrain
from fewface.recognize.limits import FEWEST_REFERENCE_PEOPLE
from fewface.runtime.training_loop import Run


@dataclass(frozen=True)
class Episode:
    """Places among the photos of the people who play. Nobody has two roles."""

    gallery: Ints
    tests: Ints  # probes and strangers
    resting: Ints


class Trial(NamedTuple):
    """One gallery, and the faces that it is tried on."""

    photos: Embedded
    candidates: Candidates  # made of `photos`
    gallery: Ints
    faces: Floats
    truth: Ints
    is_covered: Ints  # 0 or 1


class Rates(NamedTuple):
    """[people, rank-1 or DIR@1%], in percent."""

    bare: Floats
    covered: Floats


class Episodes:
    def __init__(
        self,
        *,
        players: Shards,
        cohort: Shards,
        bare: Shards,
        covered: Shards,
        backbones: Sequence[Pinned],
        same_person: float,
        settings: Tune,
        hallucination: Hallucination,
        seed: int,
    ) -> None:
        """`bare` and `covered` are real photos of other people, and may be empty."""
        self._photos, self._candidates = players.photos, Candidates.load(players)
        self._cohort, self._cohort_covers = cohort.photos, Variants.join(cohort.kept())
        self._cohort_plays = cohort.faces == players.faces
        self._backbones, self._widths = backbones, [pinned.width for pinned in backbones]
        self._settings, self._hallucination, self._seed = settings, hallucination, seed
        self.same_person = same_person
        random = np.random.default_rng(seed)
        self._episodes = [
            each for _ in range(settings.episodes // 2) for each in self._draw(random)
        ]
        self._real = list(self._real_trials(bare, covered, random)) if bare.faces else []
        self._head, self._hallucinator = cache(self._pretrain), cache(self._learn)
        self.run = cache(self._run)

    def merit(self, recipe: Recipe | None) -> list[Floats]:
        """For each person: the mean of rank-1 and DIR@1%, weighted for bare and covered probes.
        Real covers are worn by other people, and then there is a term for each set of people."""
        rates, share = self.run(recipe), self._settings.covered_share
        terms = [(1 - share) * rates.bare.mean(1), share * rates.covered.mean(1)]
        return terms if self._real else [terms[0] + terms[1]]

    def _draw(self, random: np.random.Generator) -> Iterator[Episode]:
        """Two episodes, in which people with several photos are enrolled and cohort by turns."""
        people, sizes = self._photos.people, np.bincount(self._photos.people)
        varied = np.isin(np.arange(len(people)), self._candidates.variants.photos)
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

    def _real_trials(
        self, bare: Shards, covered: Shards, random: np.random.Generator
    ) -> Iterator[Trial]:
        """For each episode, half of the people are enrolled from one bare photo."""
        photos, probes, candidates = bare.photos, covered.photos, Candidates.load(bare)
        (wearers,) = np.nonzero(np.isin(photos.names, probes.names))
        if len(wearers) < 4:
            raise UsageError("tune: fewer than four people are in both bare and covered photos")
        for _ in range(self._settings.episodes // 2):
            for half in np.array_split(random.permutation(wearers), 2):
                own = (np.nonzero(photos.people == person)[0] for person in np.sort(half))
                gallery = np.array([random.choice(places) for places in own])
                truth = truth_of(probes, photos.where(gallery).names)
                yield Trial(photos, candidates, gallery, probes.vectors, truth, np.ones_like(truth))

    def _trial(self, episode: Episode) -> Trial:
        """Without real covers, the drawn ones are probes too."""
        tests, made = self._photos.where(episode.tests), self._candidates.variants
        covers = made.where((made.looks > 0) & (not self._real)).of(episode.tests)
        truth = truth_of(tests, self._photos.where(episode.gallery).names)
        return Trial(
            self._photos,
            self._candidates,
            episode.gallery,
            np.vstack([tests.vectors, covers.vectors]),
            np.r_[truth, truth[covers.photos]],
            np.repeat([0, 1], [len(truth), len(covers.photos)]),
        )

    def _run(self, recipe: Recipe | None) -> Rates:
        """None is the baseline."""
        bare, covered = self._tally(recipe, [self._trial(each) for each in self._episodes])
        if self._real:
            _, covered = self._tally(recipe, self._real)
        else:
            bare[np.isnan(covered)] = np.nan  # so that the rows are of the same people
        return Rates(*(rates[~np.isnan(rates[:, 0])] for rates in (bare, covered)))

    def _tally(self, recipe: Recipe | None, trials: list[Trial]) -> Floats:
        """[bare or covered, people, rank-1 or DIR@1%], with NaN for those who had no probe."""
        photos, candidates = trials[0].photos, trials[0].candidates
        hits, counts = np.zeros((2, len(photos.names), 2)), np.zeros((2, len(photos.names), 1))
        kept = candidates.kept(recipe, self.same_person) if recipe else candidates.variants
        for index, trial in enumerate(trials):
            enrolled, probes = photos.where(trial.gallery), trial.truth != STRANGER
            if recipe:
                variants = [kept.of(trial.gallery), *self._imagined(index, enrolled, recipe)]
                covers = tuple(kind for kind in COVERS if kind in recipe.kinds)
                head = self._head(index * self._cohort_plays, recipe.finetune.whitening, covers)
                gallery = finetune(head, enrolled, [Variants.join(variants)], recipe.finetune)
                scores = gallery.score_blocks(gallery.space(trial.faces))
            else:
                scores = baseline_scores(enrolled, trial.faces)
            outcomes = Outcomes.of(scores, trial.truth)
            cells = trial.is_covered[probes], photos.people[trial.gallery][trial.truth[probes]]
            np.add.at(hits, cells, np.c_[outcomes.rank == 1, outcomes.detected(1)][probes])
            np.add.at(counts, cells, 1)
        return 100 * hits / np.where(counts, counts, np.nan)

    def _pretrain(self, index: int, whitening: float, covers: tuple[str, ...]) -> Head:
        everyone = np.arange(len(self._cohort.people))
        cohort = self._episodes[index].resting if self._cohort_plays else everyone
        made = self._cohort_covers.of(cohort)
        worn = made.where(np.isin(made.looks, [look_of(kind) for kind in covers]))
        return pretrain(self._cohort.where(cohort), worn, self._widths, whitening)

    def _learn(self, index: int) -> Hallucinator:
        """From those who sit the episode out. The workflow's own has seen the probes' names."""
        teachers, settings = self._photos.where(self._episodes[index].resting), self._hallucination
        run = Run("", settings.steps, self._seed, "cpu")
        return learn_hallucinator(teachers.vectors, teachers.people, settings, run)

    def _imagined(self, index: int, enrolled: Embedded, recipe: Recipe) -> Iterator[Variants]:
        if "hallucination" in recipe.kinds:
            sources = np.arange(len(enrolled.people)).repeat(self._hallucination.per_face)
            seeds, random = enrolled.vectors[sources], np.random.default_rng(self._seed)
            vectors = self._hallucinator(index).embeddings(seeds, self._widths, random)
            made = Candidates(
                Variants(vectors, sources, np.zeros_like(sources)),
                np.full(len(sources), "hallucination", object),
                distances(vectors, seeds, self._backbones),
            )
            yield made.kept(recipe, self.same_person)
