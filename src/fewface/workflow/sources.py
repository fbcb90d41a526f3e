"""A set of photos that the workflow reads, and its stable shards."""

import zlib
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from fewface.errors import FewfaceError
from fewface.evaluate.cuts import Cut
from fewface.evaluate.protocols import split_lfw
from fewface.files import digest
from fewface.photos.listing import Labelled, find_photos, list_people, photo_key


@dataclass(frozen=True)
class Source:
    folder: Path
    unlabelled: int | None = None  # any photos at all, and at most so many
    lfw: tuple[str, str, float] | None = None  # protocol, role, share
    shard: int = 0
    shards: int = 1

    def photos(self) -> list[Labelled]:
        """A person's photos are in one shard, whoever else comes or goes."""
        everything = _list(replace(self, shard=0, shards=1))
        return [p for p in everything if zlib.adler32(p.name.encode()) % self.shards == self.shard]

    def state(self) -> str:
        return digest([_key(photo) for photo in self.photos()])

    def planned_photos(self, state: str | None) -> list[Labelled]:
        """The photos, provided that they are still those that the output is named after."""
        if state not in (None, self.state()):
            raise FewfaceError(f"the photos in {self.folder} changed during the run: run it again")
        return self.photos()

    def split(self, count: int, shard_photos: int) -> list["Source"]:
        shards = 1 << ((max(count, 1) - 1) // shard_photos).bit_length()
        return [replace(self, shard=shard, shards=shards) for shard in range(shards)]


@dataclass(frozen=True, kw_only=True)
class CutSource(Source):
    """One role in one of the low-shot paper's sets."""

    cut: Cut
    role: str


# Listings and file states are read once for a plan, however many of its steps ask.
_key = cache(photo_key)


def forget_listings() -> None:
    _key.cache_clear()
    _list.cache_clear()
    _roles.cache_clear()


@cache
def _roles(folder: Path, cut: Cut) -> dict[str, list[Labelled]]:
    return cut.roles(_list(Source(folder)))


@cache
def _list(source: Source) -> list[Labelled]:
    if source.unlabelled:
        paths = list(find_photos(source.folder))
        count = min(len(paths), source.unlabelled)
        spread = (paths[index * len(paths) // count] for index in range(count))
        # Names that are serial numbers would crowd into a few shards.
        return [Labelled(digest(Path(path).name), path) for path in spread]
    if isinstance(source, CutSource):
        return _roles(source.folder, source.cut)[source.role]
    if source.lfw:
        protocol, role, share = source.lfw
        return split_lfw(_list(Source(source.folder)), protocol, share)[role]
    return list_people(source.folder)
