"""The low-shot paper's sets, cut from any folder of people.

A base person is never a novel one, and a photo that is tested on is never trained on or used to
choose anything, in whichever set.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, groupby, islice
from pathlib import Path
from typing import Literal

from fewface.errors import UsageError
from fewface.files import digest
from fewface.papers.lowshot.settings import Shapes
from fewface.photos.listing import Labelled

Person = list[Labelled]
SET_ASIDE = 6  # one novel person in so many serves validation alone


@dataclass(frozen=True)
class Split:
    shapes: Shapes
    seed: int
    purpose: Literal["split", "validation", "larger"]
    number: int = 0

    def roles(self, photos: Sequence[Labelled]) -> dict[str, list[Labelled]]:
        """Base training photos (reference), novel ones (enrolled), and everyone's test photos."""
        shapes, tested = self.shapes, self.shapes.test_photos
        base, novel, set_aside = self._pools(photos)
        # Every set asks for all three, so a folder that is too small gets one message.
        rich_base = _having(base, shapes.base_photos + tested, shapes.base_people, "base people")
        rich_novel = _having(
            novel, shapes.novel_photos + tested, shapes.novel_people, "novel people"
        )
        _having(set_aside, shapes.novel_photos + 1, shapes.novel_people, "more for validation")
        if self.purpose != "larger":
            rich_base.sort(key=lambda own: self._lot(self.purpose, self.number, own[0].name))
            base = rich_base[: shapes.base_people]
        if self.purpose == "split":
            novel = self._turn(sorted(rich_novel, key=lambda own: self._lot(own[0].name)))
        elif self.purpose == "validation":
            base, novel = [own[tested:] for own in base], self._turn(set_aside)
        reference = [own[tested:][: shapes.base_photos] for own in base]
        enrolled = [own[: shapes.novel_photos] for own in novel]
        test = [own[:tested] for own in base] + [n[shapes.novel_photos :][:tested] for n in novel]
        roles = {"reference": reference, "enrolled": enrolled, "test": test}
        return {role: [p for own in people for p in own] for role, people in roles.items()}

    def _pools(self, photos: Sequence[Labelled]) -> tuple[list[Person], list[Person], list[Person]]:
        """Base, novel and validation people, those with the most photos first."""
        shapes = self.shapes
        everyone = (list(own) for _, own in groupby(sorted(photos), lambda photo: photo.name))
        people = [
            sorted(own, key=lambda photo: self._lot(photo.name, Path(photo.path).name))
            for own in everyone
            if len(own) > shapes.novel_photos
        ]
        people.sort(key=lambda own: (-len(own), self._lot(own[0].name)))
        many, enough = (
            sum(len(own) >= least for own in people)
            for least in (shapes.least_base_photos, shapes.novel_photos + shapes.test_photos)
        )
        # Where nearly everyone has many photos, some of them still have to be novel.
        count = min(many, len(people) // 2, enough - 2 * shapes.novel_people)
        count = max(count, shapes.base_people)
        base, novel = people[:count], people[count:]
        step = max(1, min(SET_ASIDE, len(novel) // shapes.novel_people - 1))
        set_aside = novel[shapes.novel_people :: step]
        del novel[shapes.novel_people :: step]
        return base, novel, set_aside

    def _turn(self, people: list[Person]) -> list[Person]:
        """Splits share no novel person until everyone has had a turn."""
        count = self.shapes.novel_people
        return list(islice(cycle(people), self.number * count, (self.number + 1) * count))

    def _lot(self, *names: object) -> str:
        return digest(self.seed, *names)


def _having(people: list[Person], photos: int, wanted: int, role: str) -> list[Person]:
    found = [own for own in people if len(own) >= photos]
    if len(found) < wanted:
        raise UsageError(
            f"paper_lowshot.shapes: it takes {wanted} {role} with {photos} photos each, "
            f"and {len(found)} are left for that"
        )
    return found
