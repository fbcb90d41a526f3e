"""The choose stage: which face of each photo in a person's folder is that person."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path, PurePath

import numpy as np

from fewface.arrays import Floats, Ints, Mask
from fewface.backbones.embedding_table import Embedded
from fewface.faces.face_table import face_keys
from fewface.recognize.limits import Limits
from fewface.tables import read_column, write_table

MOST_ANCHORS, MOST_FILES_NAMED = 100, 3
AMBIGUOUS = "it shows {} faces and none dominates: crop it, or add a photo of this person alone"
NO_MATCH = "none of its {} faces matches this person's other photos"
STRANGE = "it looks unlike this person's other photos"
CONFLICT = "it plainly shows someone other than {}: remove whichever is wrong, or add a third photo"
BETTERED = "its face is too {} to judge, and this person has a better one"
POOR = "its face is too {} to judge well: add a better photo"


def choose_faces(
    faces: Sequence[Path], embeddings: Sequence[Path], limits: Limits, output: Path
) -> None:
    """Write a row for each row of `faces`. A photo's first row says why it was skipped, if so."""
    choice = _Choice(faces, embeddings, limits)
    starts = np.nonzero(read_column(faces, "rank") == 0)[0]
    photos = np.split(np.arange(len(choice.names)), starts)
    usable = [rows for rows in photos if len(rows) and not choice.skipped[rows[0]]]
    usable.sort(key=lambda rows: choice.names[rows[0]])
    for _, own in groupby(usable, lambda rows: choice.names[rows[0]]):
        choice.decide(list(own))
    columns = {"chosen": choice.chosen, "skipped": choice.skipped, "doubt": choice.doubts}
    write_table(output, [{"key": face_keys(faces), **columns}])


class _Choice:
    """A photo is given as its rows in the face table, the main face first."""

    def __init__(self, faces: Sequence[Path], embeddings: Sequence[Path], limits: Limits) -> None:
        self.names, self.skipped, self._files, self._contenders, self._flaws = (
            read_column(faces, column)
            for column in ("name", "problem", "photo", "contender", "flaw")
        )
        self._vectors, self._limits = read_column(embeddings, "vector"), limits
        self._tables = faces, embeddings
        self.chosen = np.zeros(len(self.names), bool)
        self.doubts = np.full(len(self.names), "", object)

    def decide(self, photos: list[Ints]) -> None:
        """For the photos of one person."""
        plain = [rows for rows in photos if self._dominates(rows)]
        if not plain:
            for rows in photos:
                self.skipped[rows[0]] = AMBIGUOUS.format(len(rows))
            return
        # A poor face resembles nobody, so it must not outvote or veto a sound one.
        sound = [rows for rows in plain if not self._flaws[rows[0]]]
        # The faces that dominate their photos, those that are alone in them first.
        anchors = np.array([rows[0] for rows in sorted(sound or plain, key=len)][:MOST_ANCHORS])
        apart = [self._distances(self._vectors[rows], anchors) for rows in photos]
        core, has_majority = self._core(anchors, apart)

        matched, outliers = [], []
        for rows, to_anchors in zip(photos, apart, strict=True):
            face = self._match(rows, to_anchors[:, core])
            row = rows[face or 0]
            if face is None and not self._dominates(rows):
                self.skipped[rows[0]] = NO_MATCH.format(len(rows))
            elif sound and self._flaws[row]:
                self.skipped[rows[0]] = BETTERED.format(self._flaws[row])
            elif face is None:
                outliers.append(row)
            else:
                matched.append((rows[0], row))
                self.chosen[row] = True
                self.doubts[row] = self._flaws[row] and POOR.format(self._flaws[row])
        self.doubts[outliers] = STRANGE
        if outliers and has_majority:
            self._weigh_against_majority(np.array(outliers), anchors[core])
        elif outliers:
            self._weigh_tie(*np.array([*matched, *zip(outliers, outliers, strict=True)]).T)

    def _core(self, anchors: Ints, apart: list[Floats]) -> tuple[Mask, bool]:
        """Whoever is in most photos, with every anchor that a chain of matches reaches."""
        support = np.sum([each.min(0) < self._limits.same_person for each in apart], axis=0)
        linked = self._distances(self._vectors[anchors], anchors) < self._limits.same_person
        core = np.arange(len(anchors)) == support.argmax()
        while (reached := linked[core].any(0)).sum() > core.sum():
            core = reached
        return core, support[core].max() > support[~core].max(initial=0)

    def _match(self, rows: Ints, to_core: Floats) -> int | None:
        """Which of a photo's faces is the person."""
        # In a crowd somebody is bound to resemble one anchor, so there most of them must agree.
        typical, limit = np.median(to_core, axis=1), self._limits.same_person
        if self._dominates(rows) and to_core[0].min() < limit and typical.argmin() == 0:
            return 0
        return int(typical.argmin()) if typical.min() < limit else None

    def _weigh_against_majority(self, outliers: Ints, core: Ints) -> None:
        """An odd photo may be the same person at another age, unless it is plainly not."""
        likeness = self._limits.likeness(self._vectors[outliers], self._vectors[core]).mean(1)
        refused = (likeness < self._limits.two_people) | self._are_someone_else(outliers)
        self.chosen[outliers] = ~refused
        self.skipped[outliers[refused]] = STRANGE

    def _weigh_tie(self, firsts: Ints, rows: Ints) -> None:
        """With as many photos on each side, there is no telling which is right."""
        vectors = self._vectors[rows]
        rivals = self._distances(vectors, rows) >= self._limits.same_person
        likeness = np.where(rivals, self._limits.likeness(vectors, vectors), -np.inf).max(1)
        conflicting = rivals.any(1) & (likeness < self._limits.two_people)
        misfiled = self._are_someone_else(rows) & ~conflicting
        if (misfiled | conflicting).all():  # among many people, everyone resembles somebody
            misfiled[:] = False
        self.chosen[rows] = ~(conflicting | misfiled)
        self.skipped[firsts[misfiled]] = self.doubts[rows[misfiled]] = STRANGE
        for first, others in zip(firsts[conflicting], rivals[conflicting], strict=True):
            files = [PurePath(file).name for file in self._files[rows[others]][:MOST_FILES_NAMED]]
            self.skipped[first] = self.doubts[first] = CONFLICT.format(" and ".join(files))

    def _are_someone_else(self, rows: Ints) -> Mask:
        everyone, faces = self._everyone, self._vectors[rows]
        cosines = faces @ everyone.vectors.T
        cosines[:, everyone.people == everyone.names.index(self.names[rows[0]])] = -np.inf
        nearest = everyone.vectors[cosines.argmax(1)]
        return self._limits.surely_match(faces, nearest).diagonal() & (cosines.max(1) > -np.inf)

    @cached_property
    def _everyone(self) -> Embedded:
        return Embedded.load(*self._tables)

    def _dominates(self, rows: Ints) -> bool:
        return self._contenders[rows].sum() == 1

    def _distances(self, vectors: Floats, rows: Ints) -> Floats:
        width = self._limits.reference.shape[1]
        cosines = vectors[:, :width] @ self._vectors[rows, :width].T
        return np.sqrt(np.maximum(2 - 2 * cosines, 0))
