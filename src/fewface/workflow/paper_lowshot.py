"""The arms of the low-shot paper: the product's stages, on each set and with each extractor."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product

from fewface.backbones.registry import BACKBONES
from fewface.errors import UsageError
from fewface.evaluate.cuts import Cut
from fewface.faces.registry import DETECTORS
from fewface.papers.lowshot import methods
from fewface.papers.lowshot.methods import CLASS_SETS, VAE_KINDS, Arm, Classes, Classifier, Copies
from fewface.workflow.graph import Step
from fewface.workflow.stages import Stages

NO_COPIES = Copies(0, 0, are_jittered=False)


class Arms:
    """Those of one set."""

    def __init__(self, stages: Stages, cut: Cut, vae_from: "Arms | None" = None) -> None:
        config = stages.config.model_copy(update={"seed": stages.config.seed + cut.number})
        self.stages = Stages(config, stages.graph, stages.work, cut)
        self._cut, self._paper, self._vae_from = cut, config.paper_lowshot, vae_from
        self._candidates = list(dict.fromkeys(self._paper.candidates))

    def of_the_paper(self) -> Iterator[tuple[Arm, Step]]:
        count = self._paper.jittered_copies
        for classes in CLASS_SETS:
            yield self._end_to_end(methods.END_TO_END, self.resnet_10, classes)
            # The paper jitters only novel photos, which would leave nothing to add to base alone.
            copies = Copies(int(classes == "base"), count, are_jittered=True)
            yield self._end_to_end(methods.JITTERED, self.resnet_10, classes, copies)
        # Copies also lengthen the training and balance the classes. This does only that.
        yield self._end_to_end(methods.COPIED, self.resnet_10, "both", Copies(0, count, False))

    def candidates(self) -> Iterator[tuple[Arm, Step]]:
        for name in self._candidates:
            yield self._end_to_end(None, self._from_scratch(name), "both")

    def best(self, validated: Sequence[Step]) -> tuple[Arm, Step]:
        """Its job trains whichever of the candidates did best in `validated`."""
        stages = self._from_scratch(*self._candidates)
        return self._end_to_end(None, stages, "both", validated=validated)

    def frozen(self) -> Iterator[tuple[Arm, Step]]:
        paper, is_larger = self._paper, self._cut.purpose == "larger"
        many = paper.shapes.base_photos
        plain = [
            Classifier(is_linear=False),
            Classifier(),
            Classifier(True, "copies", paper.examples),
        ]
        plain.append(self._hallucinating(paper.examples))
        edited = [
            Classifier(is_linear, kind, many)
            for is_linear, kind in product((False, True), VAE_KINDS)
        ]
        edited += [Classifier(True, "copies", many), self._hallucinating(many)]
        if not is_larger:
            edited += [Classifier(True, "copies", count) for count in paper.sweep_examples]
            edited += [
                Classifier(True, "hallucination", count, clusters)
                for clusters, count in product(paper.sweep_clusters, paper.sweep_examples)
            ]
        yield self._frozen(methods.RESNET_10, self.resnet_10, plain + edited, illustrated=True)
        for name, stages in self.further_extractors.items():
            yield self._frozen(name, stages, plain)
        if is_larger:
            name = paper.candidates[0]
            yield self._frozen(methods.with_margin(name), self._from_scratch(name), plain)
        config = self.stages.config
        if any(name in config.weights or BACKBONES[name].download for name in config.backbone):
            name = f"pretrained {' + '.join(config.backbone)}"
            yield self._frozen(name, self.stages, plain, illustrated=True)

    @cached_property
    def resnet_10(self) -> Stages:
        return self._from_scratch("resnet10").changing(train_backbone=self._paper.training)

    @cached_property
    def further_extractors(self) -> dict[str, Stages]:
        with_sgm = {"sgm_weight": self._paper.sgm_weight}
        slower = {"learning_rate": self._paper.resnet50_learning_rate}
        return {
            methods.SGM: self.resnet_10.changing(train_backbone=with_sgm),
            methods.RESNET_50: self.resnet_10.changing(
                backbone=("resnet50",), train_backbone=slower
            ),
        }

    def _from_scratch(self, *names: str) -> Stages:
        side = {"side": self._paper.candidate_side}
        stages = self.stages.changing(backbone=names, train_backbone=side, triplet={"steps": 0})
        weights = {name: file for name, file in stages.config.weights.items() if name in DETECTORS}
        config = stages.config.model_copy(update={"weights": weights})
        return Stages(config, stages.graph, stages.work, self._cut)

    def _hallucinating(self, examples: int) -> Classifier:
        return Classifier(
            True, "hallucination", examples, self.stages.config.hallucination.clusters
        )

    def _end_to_end(
        self,
        name: str | None,
        stages: Stages,
        classes: Classes,
        copies: Copies = NO_COPIES,
        validated: Sequence[Step] = (),
    ) -> tuple[Arm, Step]:
        sets, settings = stages.sets, stages.config.train_backbone
        assert sets.test
        needs = {
            "base": stages.aligned(sets.reference).faces if classes != "novel" else [],
            "novel": stages.aligned(sets.enrolled).faces if classes != "base" else [],
            "test": stages.aligned(sets.test).faces,
            "validated": validated,
        }
        step = stages.graph.add(
            "end_to_end",
            stages.work,
            classes,
            needs,
            ".json",
            backbones=stages.registered,
            settings=settings,
            copies=copies,
            seed=stages.config.seed,
        )
        return Arm(self._cut.purpose, name, classes), step

    def _frozen(
        self,
        name: str,
        stages: Stages,
        classifiers: Sequence[Classifier],
        illustrated: bool = False,
    ) -> tuple[Arm, Step]:
        paper, config, cut = self._paper, stages.config, self._cut
        novel, outside = stages.embedded(stages.sets.enrolled), []
        if any(each.filler in VAE_KINDS for each in classifiers):
            source = self._vae_from.resnet_10 if self._vae_from else stages
            stages.vae, stages.attributes = source.vae, source.attributes
            outside = source.vae_faces if config.vae_photos else []
            settings = config.generate.model_copy(update={"kinds": VAE_KINDS, "picture_side": 0})
            novel = stages.varied(novel, settings, first=(paper.shapes.novel_photos, None))
        assert stages.sets.test
        tested = stages.embedded(stages.sets.test)
        is_shown = illustrated and (cut.purpose, cut.number) == ("split", 0)
        needs = stages.reference.needs("base_") | novel.needs("novel_") | tested.needs("test_")
        step = stages.graph.add(
            "frozen_features",
            stages.work,
            cut.purpose,
            needs | {"vae_faces": outside},
            ".json",
            classifiers=tuple(dict.fromkeys(classifiers)),
            shots=paper.shots if cut.purpose == "larger" else (paper.shapes.novel_photos,),
            illustrated=self._hallucinating(paper.shapes.base_photos) if is_shown else None,
            hallucination=config.hallucination.model_copy(update={"per_face": 1}),
            steps=paper.classifier_steps,
            learning_rate=paper.classifier_learning_rate,
            seed=config.seed,
        )
        return Arm(cut.purpose, name), step


def plan_paper_lowshot(stages: Stages) -> Step:
    config, paper = stages.config, stages.config.paper_lowshot
    for key in ("protocol", "test", "reference"):
        if getattr(config, key):
            raise UsageError(f"{key}: the low-shot paper cuts all its sets from `photos` or LFW")
    if config.train_backbone.recipe != "margin":
        raise UsageError("train_backbone.recipe: the candidates for the best arm need margin")
    # One VAE serves every set. The larger set's base photos hold no novel person or test photo.
    larger = Arms(stages, Cut(paper.shapes, config.seed, "larger"))
    splits = [
        Arms(stages, Cut(paper.shapes, config.seed, "split", number), vae_from=larger)
        for number in range(paper.splits)
    ]
    validations = (
        Arms(stages, Cut(paper.shapes, config.seed, "validation", number))
        for number in range(paper.validation_splits)
    )
    jobs = [job for arms in validations for job in arms.candidates()]
    validated = [step for _, step in jobs]
    for arms in splits:
        jobs += [*arms.of_the_paper(), *arms.frozen(), arms.best(validated)]
    jobs += larger.frozen()

    first = splits[0].resnet_10
    needs = {
        "arms": [step for _, step in jobs],
        "base": first.reference.faces,
        "novel": first.aligned(first.sets.enrolled).faces,
        "extractors": [each.backbones[0] for each in splits[0].further_extractors.values()],
    }
    return stages.graph.add(
        "lowshot_report",
        stages.work,
        "done",
        needs,
        ".txt",
        arms=[arm for arm, _ in jobs],
        settings=paper,
        clusters=config.hallucination.clusters,
    )
