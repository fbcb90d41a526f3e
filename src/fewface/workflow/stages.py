"""Which step needs which, and which settings each depends on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from fewface.augment.kinds import COVERS, FROM_VAE, LEARNT, Kind
from fewface.backbones.registry import BACKBONES, Backbone, framing_for
from fewface.downloads import Download
from fewface.evaluate.cuts import Cut
from fewface.faces.registry import DETECTORS
from fewface.files import cache_folder, digest, sha256
from fewface.photos import celeba
from fewface.runtime.weights import checksum_of
from fewface.settings import Config, Generate
from fewface.workflow.graph import Graph, Place, Step
from fewface.workflow.photo_sets import CutSets, PhotoSet, PhotoSets, fetch

MOST_FACES = 64  # in a photo that is enrolled from


@dataclass
class Chain:
    """The steps of one set of photos, shard by shard."""

    photos: PhotoSet
    faces: list[Step]
    embeddings: list[Step] = field(default_factory=list)
    choices: list[Step] = field(default_factory=list)
    variants: list[Step] = field(default_factory=list)
    verified: list[Step] = field(default_factory=list)

    def needs(self, prefix: str = "") -> dict[str, Any]:
        return {prefix + name: steps for name, steps in vars(self).items() if name != "photos"}

    def labels(self) -> list[str]:
        return [f"{self.photos.label}{shard + 1}" for shard in range(len(self.faces))]


class Stages:
    """Each property adds its steps to the graph when it is first asked for."""

    def __init__(self, config: Config, graph: Graph, work: Place, cut: Cut | None = None) -> None:
        self.config, self.graph, self.work, self._cut = config, graph, work, cut
        self.sets = CutSets(config, graph, work, cut) if cut else PhotoSets(config, graph, work)
        self.registered = [self._backbone_entry(name) for name in config.backbone]
        self._framing = framing_for(self.registered)

    def changing(self, **changes: Any) -> "Stages":
        """The same stages under other settings. A dict changes some keys of its section."""
        updates = {
            key: getattr(self.config, key).model_copy(update=value)
            if isinstance(value, dict)
            else value
            for key, value in changes.items()
        }
        return Stages(self.config.model_copy(update=updates), self.graph, self.work, self._cut)

    def _backbone_entry(self, name: str) -> Backbone:
        entry, onnx = BACKBONES[name], self.config.onnx
        if entry.is_trained_here:
            return replace(entry, side=self.config.train_backbone.side or entry.side)
        if name != "onnx":
            return entry
        template = tuple(
            (x * onnx.side / entry.side, y * onnx.side / entry.side)
            for x, y in entry.template or ()
        )
        return replace(entry, template=template, **onnx.model_dump())

    def aligned(self, photos: PhotoSet, most_faces: int = 1) -> Chain:
        chain = Chain(photos, [])
        for shard, (source, state) in enumerate(photos.shards):
            step = self.graph.add(
                "align",
                photos.place,
                f"{photos.label}{shard + 1}",
                {"download": photos.download, "detector": self.detector},
                content=state,
                where={"source": source, "state": None if photos.download else state},
                framing=self._framing,
                most_faces=most_faces,
            )
            chain.faces.append(step)
        return chain

    def embedded(self, photos: PhotoSet, most_faces: int = 1) -> Chain:
        chain = self.aligned(photos, most_faces)
        chain.embeddings = [
            self.graph.add(
                "embed", photos.place, label, {"faces": faces, "backbones": self.backbones}
            )
            for label, faces in zip(chain.labels(), chain.faces, strict=True)
        ]
        return chain

    def varied(
        self, chain: Chain, settings: Generate, first: tuple[int, int | None] | None = None
    ) -> Chain:
        """`first` takes the place of the choices: see `Embedded.first_photos`."""
        kinds, place = set(settings.kinds), chain.photos.place
        tools: dict[str, Step | list[Step]] = {"backbones": self.backbones}
        if kinds & set(FROM_VAE):
            tools |= {"vae": self.vae, "attributes": self.attributes}
        if "boundary" in kinds:
            tools |= {
                "reference_faces": self.reference.faces,
                "reference_embeddings": self.reference.embeddings,
            }
        if "hallucination" in kinds:
            tools["hallucinator"] = self.hallucinator
        per_face = self.config.hallucination.per_face if "hallucination" in kinds else 0
        check = self.config.verify
        if not kinds & set(LEARNT):
            check = check.model_copy(update={"top_k": None, "keep": "nearest"})
        varied = replace(chain, variants=[], verified=[])
        for shard, label in enumerate(chain.labels()):
            own = {name: steps[shard : shard + 1] for name, steps in chain.needs().items() if steps}
            made = self.graph.add(
                "generate",
                place,
                label,
                {**own, **tools},
                settings=settings,
                per_face=per_face,
                first=first,
                seed=self.config.seed,
            )
            needs = {
                "variants": made,
                "embeddings": chain.embeddings[shard],
                "backbones": self.backbones,
                "limits": None if check.threshold else self.limits,
            }
            varied.variants.append(made)
            varied.verified.append(self.graph.add("verify", place, label, needs, settings=check))
        return varied

    @cached_property
    def backbones(self) -> list[Step]:
        steps = [self._backbone(entry) for entry in self.registered]
        if self.config.triplet.steps:
            needs = {"start": steps[0], "faces": self.aligned(self.sets.repeated).faces}
            steps[0] = self.graph.add(
                "triplet",
                self.sets.repeated.place,
                self.config.backbone[0],
                needs,
                ".json",
                settings=self.config.triplet,
                framing=self._framing,
                seed=self.config.seed,
            )
        return steps

    def _backbone(self, entry: Backbone) -> Step:
        if not entry.is_trained_here or entry.name in self.config.weights:
            return self._pretrained("backbone", entry.name, entry.download, backbone=entry)
        return self.graph.add(
            "train_backbone",
            self.sets.repeated.place,
            entry.name,
            {"faces": self.aligned(self.sets.repeated).faces},
            ".json",
            backbone=entry,
            settings=self.config.train_backbone,
            framing=self._framing,
            seed=self.config.seed,
        )

    @cached_property
    def detector(self) -> Step:
        name = self.config.detector_name
        return self._pretrained("detector", name, DETECTORS[name].download, name=name)

    def _pretrained(
        self, rule: str, label: str, download: Download | None, **settings: Any
    ) -> Step:
        """The step that pins a network's weights: the file given for it, or else its download."""
        file, fetched, content = self.config.weights.get(label), None, None
        if file:
            content = checksum_of(file)
        elif download:
            file, fetched, content = download.path, fetch(self.graph, download), download.identity()
        place = Place(cache_folder() / "stages" / "pretrained", is_cache=True)
        needs, where = {"download": fetched}, {"file": file}
        return self.graph.add(rule, place, label, needs, ".json", content, where, **settings)

    @cached_property
    def reference(self) -> Chain:
        return self.embedded(self.sets.reference)

    @cached_property
    def repeated(self) -> Chain:
        return self.embedded(self.sets.repeated)

    @property
    def learns_from_repeated(self) -> bool:
        is_trained = any(step.rule != "backbone" for step in self.backbones)
        return is_trained or "hallucination" in self.config.generate.kinds

    @cached_property
    def limits(self) -> Step:
        needs = self.reference.needs() | {"backbones": self.backbones}
        return self.graph.add("limits", self.sets.reference.place, "limits", needs)

    @property
    def reference_doubt(self) -> str | None:
        """Why the reference people may not speak for every stranger. None if they are known to."""
        config = self.config
        if config.trust_reference or (self.sets.is_sample and not config.reference):
            return None
        if config.reference:
            return "the reference people are your own, and may lack some kinds of people"
        return "LFW has hardly any children" if config.public_reference == "lfw" else ""

    @property
    def uses_vae(self) -> bool:
        return bool(set(self.config.generate.kinds) & set(FROM_VAE))

    @cached_property
    def vae_faces(self) -> list[Step]:
        if self.sets.vae_photos:
            return self.aligned(self.sets.vae_photos).faces
        return self.reference.faces + (
            self.aligned(self.sets.celeba).faces if self.sets.celeba else []
        )

    @cached_property
    def vae(self) -> Step:
        needs = {"faces": self.vae_faces, "backbones": self.backbones[:1]}
        return self.graph.add(
            "train_vae",
            (self.sets.vae_photos or self.sets.reference).place,
            "vae",
            needs,
            ".pt",
            settings=self.config.train_vae,
            seed=self.config.seed,
        )

    @cached_property
    def attributes(self) -> Step:
        labels: Path | None = celeba.locate(self.config.celeba)[0] if self.config.celeba else None
        needs = {
            "faces": self.aligned(self.sets.celeba or self.sets.reference).faces,
            "vae": self.vae,
        }
        return self.graph.add(
            "attribute_vectors",
            self.vae.place if labels else self.sets.reference.place,
            "attributes",
            needs,
            content=labels and digest(sha256(labels)),
            where={"labels": labels},
        )

    @cached_property
    def hallucinator(self) -> Step:
        return self.graph.add(
            "train_hallucinator",
            self.sets.repeated.place,
            "hallucinator",
            self.repeated.needs() | {"backbones": self.backbones},
            settings=self.config.hallucination.model_copy(update={"per_face": 1}),
            seed=self.config.seed,
        )

    def covered_reference(self, kinds: Sequence[Kind]) -> Chain:
        """The cohort needs the covered looks too, or every mask would resemble every other."""
        if not (wanted := tuple(kind for kind in COVERS if kind in kinds)):
            return self.reference
        covers = Generate(
            kinds=wanted,
            celeba_attributes=("all",),
            measured_attributes=("Exposure",),
            strengths=(1,),
            when_present="skip",
            picture_side=0,
        )
        return self.varied(self.reference, covers, first=(1, None))

    @cached_property
    def head(self) -> Step:
        covered = self.covered_reference(self.config.generate.kinds)
        needs = covered.needs() | {"backbones": self.backbones}
        whitening = self.config.finetune.whitening
        return self.graph.add(
            "pretrain", self.sets.reference.place, "head", needs, whitening=whitening
        )

    @cached_property
    def chosen(self) -> Chain:
        # The protocols judge every photo by its main face.
        chain = self.embedded(self.sets.enrolled, 1 if self.config.protocol else MOST_FACES)
        shared: dict[str, Any] = {"all_faces": chain.faces, "all_embeddings": chain.embeddings}
        for label, faces, embeddings in zip(
            chain.labels(), chain.faces, chain.embeddings, strict=True
        ):
            needs = {"faces": faces, "embeddings": embeddings, "limits": self.limits} | shared
            chain.choices.append(self.graph.add("choose", self.work, label, needs))
        return chain

    @cached_property
    def enrolled(self) -> Chain:
        return self.varied(self.chosen, self.config.generate)

    @cached_property
    def gallery(self) -> Step:
        needs = self.enrolled.needs() | {"head": [self.head]}
        return self.graph.add(
            "finetune", self.work, "gallery", needs, settings=self.config.finetune
        )
