"""The steps of a run. Each output's name carries a fingerprint of all that went into it.

So a file is valid exactly if it exists, with no need for Snakemake's records of past runs,
which are kept for each working directory and are lost when a job fails.
"""

import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fewface.files import digest
from fewface.workflow.code import code_fingerprint


@dataclass(frozen=True)
class Place:
    root: Path
    is_cache: bool = False
    state: str = ""  # in the cache: the fingerprint of the photos that this folder is about


@dataclass(frozen=True)
class Step:
    rule: str
    name: str
    key: str
    path: Path
    place: Place
    inputs: Mapping[str, list[str]]
    arguments: Mapping[str, Any]

    def log(self, suffix: str) -> str:
        return str(self.place.root / "logs" / self.rule / f"{self.name}{suffix}")


Needs = Mapping[str, Any]  # a step, several, or None


class Graph:
    def __init__(self, private: bool) -> None:
        self._private = private
        self._steps: dict[tuple[str, str], Step] = {}

    def add(
        self,
        rule: str,
        place: Place,
        label: str,
        needs: Needs,
        suffix: str = ".h5",
        content: object = None,
        where: Mapping[str, Any] | None = None,
        **settings: Any,
    ) -> Step:
        """`where` tells the job where things are. Their `content` is what the result depends on."""
        inputs = {k: [v] if isinstance(v, Step) else list(v or ()) for k, v in needs.items()}
        method = digest(code_fingerprint(rule), settings)
        key = digest(
            method,
            self._private,
            content,
            {k: [step.key for step in v] for k, v in inputs.items() if v},
        )
        name = "-".join(part for part in (label, place.state, key) if part)
        arguments = {**settings, **(where or {}), "method": method, "is_cached": place.is_cache}
        paths = {k: [str(step.path) for step in steps] for k, steps in inputs.items()}
        path = place.root / rule / f"{name}{suffix}"
        return self.include(Step(rule, name, key, path, place, paths, arguments))

    def include(self, step: Step) -> Step:
        return self._steps.setdefault((step.rule, step.name), step)

    def needs(self, rule: str, name: str) -> Callable[[Any], list[str]]:
        """An input function. A step that has no use for the input gets no files."""
        return lambda wildcards: self._find(rule, wildcards).inputs.get(name, [])

    def arguments(self, rule: str) -> Callable[[Any], Mapping[str, Any]]:
        """A params function: the rule's slice of the config."""
        return lambda wildcards: self._find(rule, wildcards).arguments

    def only(self, rule: str) -> Step:
        """The step of a rule that runs once."""
        (step,) = (step for step in self._steps.values() if step.rule == rule)
        return step

    def making(self, path: str) -> Step:
        return next(step for step in self._steps.values() if str(step.path) == path)

    def _find(self, rule: str, wildcards: Any) -> Step:
        return self._steps[rule, wildcards.step] if len(wildcards) else self.only(rule)

    def sweep(self) -> None:
        """Delete what has been superseded, and with it the faces of people who were removed."""
        folders: dict[tuple[Place, str], list[Step]] = defaultdict(list)
        for step in self._steps.values():
            folders[step.place, step.rule].append(step)
        for (place, rule), steps in folders.items():
            # Until a stage is complete, its old tables hold rows that it may yet reuse.
            if not place.is_cache and all(step.path.exists() for step in steps):
                current = tuple(step.name for step in steps)
                _delete(f for f in _files(place, rule) if not f.name.startswith(current))
        for place in {place for place, _ in folders}:
            if place.is_cache and place.state:  # other runs share it, with other settings
                _delete(file for file in _files(place, "*") if place.state not in file.name)
            elif not place.is_cache:
                used = {rule for other, rule in folders if other == place}
                _delete(file for file in _files(place, "*") if file.parent.name not in used)


def _files(place: Place, rule: str) -> list[Path]:
    found = [*place.root.glob(f"{rule}/*"), *place.root.glob(f"logs/{rule}/*")]
    return [path for path in found if path.parent != place.root / "logs"]


def _delete(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)
