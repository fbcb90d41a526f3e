"""Who plays which role in LFW. Probes and strangers are never used to fit or choose anything."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from fewface.photos.listing import Labelled

LFW_PHOTOS = 13233
MANY = 10  # in lfw-open, people with this many photos are reference people
# His only photo is, byte for byte, that of the stranger Ricky_Ray. No model may learn from it.
DUPLICATE = "Bart_Hendricks"


@dataclass(frozen=True)
class LfwProtocol:
    name: str  # lfw-open or lfw-1680
    share: float = 1  # of the people

    def roles(self, photos: Sequence[Labelled]) -> dict[str, list[Labelled]]:
        """The photos of each role: enrolled, test (probes and strangers) and reference."""
        roles: dict[str, list[Labelled]] = {"enrolled": [], "test": [], "reference": []}
        loners, is_closed = 0, self.name == "lfw-1680"
        for name, group in groupby(sorted(photos), lambda photo: photo.name):
            first, *others = own = list(group)
            loners += not others
            if zlib.crc32(name.encode()) >= self.share * 2**32 or name == DUPLICATE:
                continue
            if others and (is_closed or len(own) < MANY):
                roles["enrolled"].append(first)
                roles["test"] += others
            elif others or is_closed or loners % 2:
                roles["reference"] += own
            else:
                roles["test"].append(first)
        return roles
