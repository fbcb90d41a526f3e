"""From every job's scores to the tables, with the paper's figures beside ours."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from fewface.papers.lowshot import methods
from fewface.papers.lowshot.methods import CLASS_SETS, Arm, Classes, Classifier
from fewface.papers.lowshot.scoring import Scores
from fewface.papers.lowshot.settings import PaperLowshot
from fewface.papers.tables import Row, measured

# Training and test accuracy, as published.
PAPER_END_TO_END = {"base": (100, 82), "novel": (100, 32), "both": (100, 58.9)}
PAPER_JITTERED = {"novel": (100, 38.7), "both": (98.89, 60.43)}
PAPER_LINEAR = {"base": (100, 72), "novel": (100, 36.43), "both": (100, 59.2)}
PAPER_HALLUCINATED = {"novel": (100, 40.8), "both": (100, 62.14)}
PAPER_SWEEP = {(10, 10): 40.8, (5, 10): 28.5, (5, 20): 24.7}  # by clusters and examples


class Method(NamedTuple):
    network: str
    classifier: str
    is_separate: bool = False  # a network for each class set, where others have one for all

    def __str__(self) -> str:
        if self.classifier != methods.SOFTMAX:
            return f"{self.network}: {self.classifier}"
        return self.network + ("" if self.is_separate else ": one network")


def frozen(network: str, *classifier: Any) -> Method:
    return Method(network, str(Classifier(*classifier)))


class Results:
    def __init__(
        self, outcomes: Sequence[tuple[Arm, dict[str, Any]]], settings: PaperLowshot, clusters: int
    ) -> None:
        self.settings, self._clusters = settings, clusters
        self.outcomes = [
            (arm.network or methods.with_margin(outcome["backbone"]), arm, outcome)
            for arm, outcome in outcomes
        ]
        # By purpose, method, who was trained on and (in the larger set) shots: each split's.
        self._runs: dict[tuple[str, Method, Classes, int], list[Scores]] = defaultdict(list)
        for network, arm, outcome in self.outcomes:
            for classifier, shots, scores in outcome["scores"]:
                key = arm.purpose, Method(network, classifier), arm.trained_on or "both"
                self._runs[*key, shots if arm.purpose == "larger" else 0].append(scores)
        self.linear = frozen(methods.RESNET_10)
        self.hallucinating = self._hallucinating(methods.RESNET_10)
        self.end_to_end, self.jittered = (
            Method(network, methods.SOFTMAX, True)
            for network in (methods.END_TO_END, methods.JITTERED)
        )
        (self.best,) = set(self._methods("validation")) & set(self._methods("split"))

    def accuracies(
        self,
        method: Method,
        classes: Classes,
        purpose: str = "split",
        shots: int = 0,
        part: str = "test",
    ) -> list[float]:
        """Of each split, with every person counting equally. In the larger set, of each person."""
        trained_on = classes if method.is_separate else "both"
        runs = self._runs[purpose, method._replace(is_separate=False), trained_on, shots]
        groups = ("base", "novel") if classes == "both" else (classes,)
        people = [[each for group in groups for each in run[part][group]] for run in runs]
        return people[0] if purpose == "larger" else [float(np.mean(own)) for own in people]

    def ablation(self) -> list[Row]:
        shapes = self.settings.shapes
        counts = {"base": shapes.base_people, "novel": shapes.novel_people}
        rows = []
        for method, classes in product(self._reported(), CLASS_SETS):
            paper_train, paper = self._published(method).get(classes, (None, None))
            ways = counts.get(classes) if method.is_separate else None
            row = self._row(method, classes, paper)
            rows.append(
                row
                | {"paper_train": paper_train, "competing": ways or sum(counts.values())}
                | {"best": method == self.best}
            )
        return rows

    def gains(self) -> list[Row]:
        """Paired differences, which vary far less than the splits or the people do."""
        cells: list[tuple[Classes, str, int]] = [("novel", "split", 0), ("both", "split", 0)]
        cells += [("novel", "larger", shots) for shots in self.settings.shots]
        rows = []
        for (classes, purpose, shots), pair in product(cells, self._comparisons()):
            if purpose == "split" or set(pair) <= set(self._methods(purpose)):
                after, before = (self.accuracies(m, classes, purpose, shots) for m in pair)
                ours = np.subtract(after, before)
                first, second = (self._published(method).get(classes) for method in pair)
                paper = round(first[1] - second[1], 2) if first and second and not shots else None
                row = {"method": str(pair[0]), "over": str(pair[1]), "classes": classes}
                rows.append(row | {"shots": shots or None} | measured(ours, paper, least=-100))
        return rows

    def sweep(self) -> list[Row]:
        def novel(*classifier: Any) -> list[float]:
            return self.accuracies(frozen(methods.RESNET_10, True, *classifier), "novel")

        return [
            {"clusters": clusters, "examples": count}
            | measured(novel("hallucination", count, clusters), PAPER_SWEEP.get((clusters, count)))
            | {"copies": round(np.mean(novel("copies", count)), 2)}
            for clusters, count in product(
                self.settings.sweep_clusters, self.settings.sweep_examples
            )
        ]

    def larger_set(self) -> list[Row]:
        cells = product(self._methods("larger"), self.settings.shots, CLASS_SETS)
        return [
            self._row(method, classes, None, "larger", shots) for method, shots, classes in cells
        ]

    def validation(self) -> list[Row]:
        return [
            self._row(method, classes, None, "validation") | {"best": method == self.best}
            for method, classes in product(self._methods("validation"), CLASS_SETS)
        ]

    def _row(
        self,
        method: Method,
        classes: Classes,
        paper: float | None,
        purpose: str = "split",
        shots: int = 0,
    ) -> Row:
        over = "people" if purpose == "larger" else "runs"
        train = np.mean(self.accuracies(method, classes, purpose, shots, "train"))
        return (
            {"method": str(method), "classes": classes}
            | ({"shots": shots} if shots else {})
            | {"train": round(train, 2)}
            | measured(self.accuracies(method, classes, purpose, shots), paper, over=over)
        )

    def _methods(self, purpose: str) -> list[Method]:
        return list(dict.fromkeys(key[1] for key in self._runs if key[0] == purpose))

    def _reported(self) -> list[Method]:
        """All but the sweep's own cells, which are what the larger set leaves out."""
        larger, whole = self._methods("larger"), (methods.SOFTMAX, methods.MIRRORED_MEAN)
        ran = [
            each for each in self._methods("split") if each in larger or each.classifier in whole
        ]
        return [self.end_to_end, self.jittered, *ran]

    def _hallucinating(self, network: str) -> Method:
        return frozen(network, True, "hallucination", self.settings.examples, self._clusters)

    def _published(self, method: Method) -> dict[str, tuple[float, float]]:
        figures: dict[Method, Any] = {
            self.end_to_end: PAPER_END_TO_END,
            self.jittered: PAPER_JITTERED,
            self.linear: PAPER_LINEAR,
        }
        if (self._clusters, self.settings.examples) == (10, 10):
            figures[self.hallucinating] = PAPER_HALLUCINATED
        return figures.get(method, {})

    def _comparisons(self) -> Iterator[tuple[Method, Method]]:
        resnet, settings = methods.RESNET_10, self.settings
        yield self.jittered, self.end_to_end
        yield Method(methods.JITTERED, methods.SOFTMAX), Method(methods.COPIED, methods.SOFTMAX)
        yield self.linear, Method(methods.END_TO_END, methods.SOFTMAX)
        yield self.hallucinating, self.linear
        yield self.hallucinating, frozen(resnet, True, "copies", settings.examples)
        yield self.hallucinating, frozen(resnet, False)
        many = settings.shapes.base_photos
        copies = frozen(resnet, True, "copies", many)
        yield frozen(resnet, True, "hallucination", many, self._clusters), copies
        for kind in methods.VAE_KINDS:
            yield frozen(resnet, True, kind, many), copies
            yield frozen(resnet, False, kind, many), frozen(resnet, False)
        for network in dict.fromkeys(method.network for method in self._methods("split")):
            if network != resnet and frozen(network) in self._methods("split"):
                yield frozen(network), self.linear
                yield self._hallucinating(network), frozen(network)
                yield self._hallucinating(network), frozen(network, False)
        yield self.best, self.hallucinating
