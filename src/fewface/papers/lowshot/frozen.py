"""The arms that learn a classifier on the features of a frozen extractor."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fewface.arrays import Floats, Ints, group_directions, unit
from fewface.augment.hallucination import Hallucinator, learn_hallucinator
from fewface.augment.settings import Hallucination
from fewface.augment.verification import Variants, kept_variants
from fewface.papers.lowshot.methods import VAE_KINDS, Classifier, Trials
from fewface.papers.lowshot.scoring import ClassLabels, Scores
from fewface.recognize.enrolment import Shards
from fewface.runtime.training_loop import Run, paper_sgd, train, warm_cosine

BATCH = 128
# Embeddings are stored at unit length, and the paper's learning rate is meant for raw features.
FEATURE_LENGTH = 16
ANALOGIES_SHOWN = 6


def fit_linear(
    features: Floats, people: Ints, count: int, learning_rate: float, run: Run
) -> Callable[[Tensor], Tensor]:
    """The paper's linear classifier: from features to the logits of `count` people."""
    torch.manual_seed(run.seed)
    layer = nn.Linear(features.shape[1], count)
    inputs, labels = torch.from_numpy(features), torch.from_numpy(people)

    def classify(batch: Tensor) -> Tensor:
        return layer(FEATURE_LENGTH * functional.normalize(batch))

    def batch_loss() -> Tensor:
        batch = torch.randint(len(labels), (BATCH,))
        return functional.cross_entropy(classify(inputs[batch]), labels[batch])

    train(layer, paper_sgd(layer, learning_rate), batch_loss, run, warm_cosine)
    layer.requires_grad_(False)
    return classify


def fill_up(people: Ints, count: int) -> Ints:
    """The places in `people` to take again, by turns, until each of them has `count`."""
    places = (np.nonzero(people == person)[0] for person in np.unique(people))
    return np.concatenate([np.resize(own, max(0, count - len(own))) for own in places])


class FrozenFeatures:
    """One set, as one extractor sees it. As in the paper, no mirror image is averaged in."""

    def __init__(
        self,
        *,
        base: Shards,
        novel: Shards,
        test: Shards,
        hallucination: Hallucination,
        learning_rate: float,
        run: Run,
    ) -> None:
        self._hallucination, self._learning_rate, self._run = hallucination, learning_rate, run
        self._shards, self._labels = novel, ClassLabels(base.faces, novel.faces, test.faces)
        self._base, self._novel, self._test = (
            replace(loaded, people=self._labels.people(shards.faces)[loaded.rows])
            for shards in (base, novel, test)
            for loaded in [shards.load("single")]
        )
        self._hallucinators: dict[int, Hallucinator] = {}

    def evaluate(self, classifier: Classifier, shots: int) -> Scores:
        base, count = self._base, len(self._labels.is_novel)
        chosen = self._novel.ordinals() < shots
        real = np.vstack([base.vectors, self._novel.vectors[chosen]])
        people = np.r_[base.people, self._novel.people[chosen]]
        made, owners = self._filled(classifier, np.nonzero(chosen)[0])
        features, labels = unit(np.vstack([real, made])), np.r_[people, owners]
        asked = np.vstack([real, self._test.vectors])
        if classifier.is_linear:
            classify = fit_linear(features, labels, count, self._learning_rate, self._run)
            guesses = classify(torch.from_numpy(asked)).argmax(1).numpy()
        else:
            guesses = (asked @ group_directions(features, labels, count).T).argmax(1)
        return self._labels.score(
            people, guesses[: len(real)], self._test.rows, guesses[len(real) :]
        )

    def _filled(self, classifier: Classifier, chosen: Ints) -> tuple[Floats, Ints]:
        """The examples that are added to the `chosen` novel photos, and whose they are."""
        novel, random = self._novel, np.random.default_rng(self._run.seed)
        seeds = chosen[fill_up(novel.people[chosen], classifier.examples)]
        made = novel.vectors[seeds]
        if classifier.filler == "hallucination":
            made = self._hallucinator(classifier.clusters).imagine(made, random)
        elif classifier.filler in VAE_KINDS:
            tables = self._shards.embeddings, self._shards.variants, self._shards.verified
            edits = Variants.join(kept_variants(novel, *tables, [classifier.filler]))
            for photo in chosen:  # one whose edits all failed verification stays a copy
                if len(own := random.permutation(edits.vectors[edits.photos == photo])):
                    made[seeds == photo] = np.resize(own, made[seeds == photo].shape)
        return made, novel.people[seeds]

    @cached_property
    def _base_classifier(self) -> Callable[[Tensor], Tensor]:
        base, count = self._base, int((~self._labels.is_novel).sum())
        return fit_linear(base.vectors, base.people, count, self._learning_rate, self._run)

    def _hallucinator(self, clusters: int) -> Hallucinator:
        if clusters not in self._hallucinators:
            self._hallucinators[clusters] = learn_hallucinator(
                self._base.vectors,
                self._base.people,
                self._hallucination.model_copy(update={"clusters": clusters}),
                replace(self._run, steps=self._hallucination.steps),
                self._base_classifier,
            )
        return self._hallucinators[clusters]

    def illustrate(self, classifier: Classifier) -> dict[str, Any]:
        """What the report shows of a hallucinating classifier."""
        hallucinator = self._hallucinator(classifier.clusters)
        made, owners = self._filled(classifier, np.arange(len(self._novel.people)))
        unseen = self._labels.is_novel[self._test.people]
        groups = {
            "training photo": (self._novel.vectors, self._novel.people),
            "test photo": (self._test.vectors[unseen], self._test.people[unseen]),
            "hallucinated": (made, owners),
        }
        real = unit(np.vstack([self._novel.vectors, self._test.vectors[unseen]]))
        plane = np.linalg.svd(real - real.mean(0), full_matrices=False)[2][:2].T
        return {
            "losses": hallucinator.losses,
            "analogies": self._best_analogies(hallucinator),
            "points": {
                name: np.column_stack([unit(vectors) @ plane, people]).tolist()
                for name, (vectors, people) in groups.items()
            },
        }

    def _best_analogies(self, hallucinator: Hallucinator) -> list[tuple[float, list[int]]]:
        """The cosine of each, and the rows of the base photos nearest to its four centroids."""
        centroids, owners, base = hallucinator.centroids, hallucinator.owners, self._base
        own = owners[:, None] == base.people
        nearest = base.rows[np.where(own, centroids @ base.vectors.T, -np.inf).argmax(1)]
        a1, a2, b1, b2 = centroids[hallucinator.analogies.T]
        cosines = (unit(a2 - a1) * unit(b2 - b1)).sum(1)
        best: dict[frozenset[int], tuple[float, list[int]]] = {}  # for each two people
        for place in np.argsort(-cosines):
            analogy = hallucinator.analogies[place]
            shown = float(cosines[place]), nearest[analogy].tolist()
            best.setdefault(frozenset(owners[analogy]), shown)
        return list(best.values())[:ANALOGIES_SHOWN]


def run_frozen(features: FrozenFeatures, trials: Trials) -> dict[str, Any]:
    scores = [
        (str(each), count, features.evaluate(each, count))
        for each in trials.classifiers
        for count in trials.shots
    ]
    shown = trials.illustrated
    return {"scores": scores, "illustration": shown and features.illustrate(shown)}
