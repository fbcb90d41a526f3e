"""One arm of the VAE paper: a way of enrolling, and its accuracy on the probes."""

from collections.abc import Iterable, Sequence

import numpy as np

from fewface.arrays import Floats
from fewface.augment.verification import Variants, kept_variants
from fewface.evaluate.baseline import baseline_scores
from fewface.evaluate.metrics import STRANGER, Outcomes, truth_of
from fewface.papers.vae.settings import PaperVae
from fewface.papers.vae.softmax import BaseHeads, finetune_softmax
from fewface.recognize.enrolment import Shards
from fewface.recognize.gallery import Gallery
from fewface.tables import read_column


class Probes:
    """The test photos of the enrolled people. One without a face is a miss."""

    def __init__(self, enrolled: Shards, test: Shards) -> None:
        self._enrolled = enrolled
        truth = truth_of(test.photos, enrolled.photos.names)
        known = truth != STRANGER
        self._truth, self._vectors = truth[known], test.photos.vectors[known]
        self._singles = test.singles()[known]
        self._count = int(
            np.isin(read_column(test.faces, "name"), read_column(enrolled.faces, "name")).sum()
        )

    def by_cosine(self) -> list[float]:
        return [self._accuracy(baseline_scores(self._enrolled.photos, self._vectors))]

    def by_gallery(self, gallery: Gallery) -> list[float]:
        return [self._accuracy(gallery.score_blocks(gallery.space(self._vectors)))]

    def by_softmax(
        self, base: BaseHeads, kinds: Sequence[str], settings: PaperVae, seed: int
    ) -> list[float]:
        """The paper averages in no mirror image: flipping is one of its edits."""
        enrolled = self._enrolled
        vectors, people = enrolled.singles(), enrolled.photos.people
        if kinds:
            tables = enrolled.embeddings, enrolled.variants, enrolled.verified
            made = Variants.join(kept_variants(enrolled.photos, *tables, kinds))
            vectors, people = np.vstack([vectors, made.vectors]), np.r_[people, people[made.photos]]
        runs = (
            finetune_softmax(
                base,
                index,
                vectors=vectors,
                people=people,
                tests=self._singles,
                settings=settings,
                seed=seed,
            )
            for index in range(settings.seeds)
        )
        return [self._accuracy([(slice(None), scores)]) for scores in runs]

    def _accuracy(self, scores: Iterable[tuple[slice, Floats]]) -> float:
        return 100 * int((Outcomes.of(scores, self._truth).rank == 1).sum()) / self._count
