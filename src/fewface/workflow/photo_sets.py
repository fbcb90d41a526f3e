"""Which photos play which role under a config, and where what is made of them is kept."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fewface.downloads import Download
from fewface.errors import UsageError
from fewface.evaluate.cuts import Cut
from fewface.evaluate.protocols import LFW_PHOTOS
from fewface.files import cache_folder, digest
from fewface.photos import celeba, datasets
from fewface.settings import Config
from fewface.workflow.code import listing_fingerprint
from fewface.workflow.graph import Graph, Place, Step
from fewface.workflow.sources import CutSource, Source

SAMPLE_PHOTOS = 200  # in its largest role


@dataclass(frozen=True)
class PhotoSet:
    label: str
    place: Place
    shards: list[tuple[Source, str]]  # each with the fingerprint of its photos
    download: Step | None


def fetch(graph: Graph, download: Download) -> Step:
    place = Place(download.path.parent, is_cache=True)
    arguments = {"download": download, "is_cached": False}  # a download has a lock of its own
    return graph.include(
        Step("fetch", download.file, download.url, download.path, place, {}, arguments)
    )


class PhotoSets:
    def __init__(self, config: Config, graph: Graph, work: Place) -> None:
        self._config, self._graph, self._work = config, graph, work
        self.is_sample = not (config.photos or config.protocol)

    @cached_property
    def enrolled(self) -> PhotoSet:
        if self._config.protocol:
            return self._from_lfw("enrolled")
        return self._from_sample("photos") if self.is_sample else self._own("photos")

    @cached_property
    def test(self) -> PhotoSet | None:
        if self._config.protocol:
            return self._from_lfw("test")
        if self._config.test:
            return self._own("test")
        return self._from_sample("test") if self.is_sample else None

    @cached_property
    def reference(self) -> PhotoSet:
        """The people who stand in for strangers."""
        config = self._config
        if config.reference or self.is_sample or config.public_reference == "lfw":
            return self.repeated
        if config.fairface:
            return self.listed("fairface", Source(config.fairface, datasets.FAIRFACE_PEOPLE))
        folder, step = self._unpacked("fairface", datasets.FAIRFACE)
        source = Source(folder, datasets.FAIRFACE_PEOPLE)
        return self.listed("fairface", source, step, datasets.FAIRFACE_PEOPLE)

    @cached_property
    def repeated(self) -> PhotoSet:
        """The reference people for whatever learns from several photos of one person."""
        if self._config.reference:
            return self._own("reference")
        return self._from_sample("reference") if self.is_sample else self._from_lfw("reference")

    @cached_property
    def celeba(self) -> PhotoSet | None:
        folder = self._config.celeba
        return self._unlabelled("celeba", celeba.locate(folder)[1]) if folder else None

    @cached_property
    def vae_photos(self) -> PhotoSet | None:
        folder = self._config.vae_photos
        return self._unlabelled("vae_photos", folder) if folder else None

    def whole_lfw(self) -> tuple[Path, Step | None]:
        return (self._config.lfw, None) if self._config.lfw else self._unpacked("lfw", datasets.LFW)

    def _own(self, key: str) -> PhotoSet:
        return self.listed(key, Source(getattr(self._config, key)))

    def _unlabelled(self, key: str, folder: Path) -> PhotoSet:
        return self.listed(key, Source(folder, self._config.align.unlabelled_photos))

    def _from_sample(self, role: str) -> PhotoSet:
        folder, step = self._unpacked("sample", datasets.ORL)
        return self.listed(role, Source(folder / role), step, SAMPLE_PHOTOS)

    def _from_lfw(self, role: str) -> PhotoSet:
        folder, step = self.whole_lfw()
        share = self._config.protocol_share
        source = Source(folder, lfw=(self._config.protocol or "lfw-open", role, share))
        return self.listed(
            role, source, step, int(LFW_PHOTOS * share / (8 if role == "enrolled" else 2))
        )

    def _unpacked(self, name: str, download: Download) -> tuple[Path, Step]:
        folder = cache_folder() / "photos" / name
        inputs = {"archive": [str(fetch(self._graph, download).path)]}
        place, arguments = Place(folder, is_cache=True), {"name": name, "is_cached": True}
        step = Step("unpack", name, download.url, folder / ".unpacked", place, inputs, arguments)
        return folder, self._graph.include(step)

    def listed(
        self, key: str, source: Source, download: Step | None = None, expected: int = 0
    ) -> PhotoSet:
        """A download cannot be listed before the run, but then its content is known."""
        count = expected if download else len(source.photos())
        if not count and not download:
            raise UsageError(f"{key}: there are no photos in {source.folder}")
        if Path.cwd().joinpath(self._work.root).is_relative_to(source.folder):
            raise UsageError(f"{key}: {source.folder} would hold the results too; work elsewhere")

        def state(photos: Source) -> str:
            return digest(photos, listing_fingerprint()) if download else photos.state()

        shards = [(s, state(s)) for s in source.split(count, self._config.align.shard_photos)]
        if key in ("photos", "enrolled", "test", "bare_photos", "covered_photos"):
            return PhotoSet(key, self._work, shards, download)
        root = cache_folder() / "stages" / f"{key}-{digest(source)}"
        return PhotoSet(key, Place(root, True, state(source)[:8]), shards, download)


class CutSets(PhotoSets):
    """The base people are the reference, and the novel people are enrolled."""

    def __init__(self, config: Config, graph: Graph, work: Place, cut: Cut) -> None:
        super().__init__(config, graph, work)
        self._cut = cut

    @cached_property
    def enrolled(self) -> PhotoSet:
        return self._from_cut("enrolled")

    @cached_property
    def test(self) -> PhotoSet:
        return self._from_cut("test")

    @cached_property
    def reference(self) -> PhotoSet:
        return self.repeated

    @cached_property
    def repeated(self) -> PhotoSet:
        return self._from_cut("reference")

    def _from_cut(self, role: str) -> PhotoSet:
        folder, step = (self._config.photos, None) if self._config.photos else self.whole_lfw()
        return self.listed(role, CutSource(folder, cut=self._cut, role=role), step)
