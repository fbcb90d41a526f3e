"""What every workflow script does around its one library call."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from functools import cached_property
from glob import escape
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from fewface.errors import exit_on_error
from fewface.files import digest, locked, read_json, remove_leftovers, sha256
from fewface.workflow import cache
from fewface.workflow.hooks import is_forced

if TYPE_CHECKING:  # a job that the cache answers needs none of them
    from fewface.backbones.weights import Pinned
    from fewface.faces.weights import PinnedDetector
    from fewface.recognize.enrolment import Shards
    from fewface.runtime.network import Hardware
    from fewface.runtime.training_loop import Run
    from fewface.runtime.weights import Weights
    from fewface.tables import Method


class Job:
    def __init__(self, snakemake: Any) -> None:
        self.input, self.output = _paths(snakemake.input), _paths(snakemake.output)
        self.params, self.config = snakemake.params, snakemake.config
        self.settings = SimpleNamespace(**self.params.get("settings", {}))
        self.is_forced = is_forced(snakemake.output[0])
        self._snakemake, self._first = snakemake, Path(snakemake.output[0])

    def shards(self, prefix: str = "", *tables: str) -> "Shards":
        """From the inputs of these names, or else from all five that `Shards` has."""
        from fewface.recognize.enrolment import Shards

        names = tables or Shards.__match_args__
        found = {name: getattr(self.input, prefix + name) for name in names}
        return Shards(**{k: v if isinstance(v, list) else [v] for k, v in found.items()})

    @cached_property
    def fingerprint(self) -> str:
        """Of all that goes into the outputs."""
        contents = [sha256(Path(file)) for file in self._snakemake.input]
        return digest(dict(self.params.items()), self.config["private"], contents)

    def method(self, *inputs: Path | None) -> "Method":
        """Of the rows that this job makes, which depend on these inputs too."""
        from fewface.tables import Method

        shaping = self.params.code, self.params.get("settings"), self.hardware.runtime()
        return Method(digest(shaping, [file and sha256(file) for file in inputs]), self.is_forced)

    def run(self, label: str, steps: int) -> "Run":
        import torch

        from fewface.runtime.training_loop import Run

        torch.set_num_threads(self.hardware.threads)
        checkpoint = self._first.with_name(f".{self._first.name}.{self.fingerprint}.checkpoint")
        return Run(label, steps, self.settings.seed, self.hardware.device, checkpoint)

    @cached_property
    def backbones(self) -> list["Pinned"]:
        from fewface.backbones.weights import read_pinned

        pinned = read_pinned(self.input.backbones)
        self._restore([each.weights for each in pinned if not each.trained])
        return pinned

    @cached_property
    def detector(self) -> "PinnedDetector":
        from fewface.faces.weights import PinnedDetector

        pinned = PinnedDetector(**read_json(self.input.detector)["pinned"])
        self._restore(pinned.weights)
        return pinned

    @cached_property
    def hardware(self) -> "Hardware":
        from fewface.runtime.network import Hardware

        return Hardware.choose(self.config["device"], self._snakemake.threads)

    def weights_file(self, entry: Any) -> Path | None:
        """The one that was given for a detector or a backbone, or else its download."""
        file = self.config["weights"].get(entry.name)
        return Path(file) if file else entry.download and entry.download.fetch()

    def _restore(self, weights: list["Weights"]) -> None:
        """Put back any that were deleted from the cache."""
        from fewface.runtime.weights import provide

        files = self.config["weights"]
        missing = [each for each in weights if not each.path.exists()]
        provide(missing, [Path(files[each.name]) for each in missing if each.name in files])


def _checkpoints(output: Path) -> list[Path]:
    return list(output.parent.glob(f".{escape(output.name)}.*.checkpoint"))


def _paths(files: Any) -> SimpleNamespace:
    named = {k: Path(v) if isinstance(v, str) else list(map(Path, v)) for k, v in files.items()}
    return SimpleNamespace(**named)


@contextmanager
def started(snakemake: Any) -> Iterator[Job]:
    """Prints go to the log, and a failure becomes one line. If the shared cache has this job's
    outputs, they are copied and the block is not run."""
    job, outputs = Job(snakemake), list(map(Path, snakemake.output))
    if job.config["private"]:
        os.umask(0o077)
    with exit_on_error(), ExitStack() as stack:
        try:
            log = stack.enter_context(Path(snakemake.log[0]).open("a", 1, "utf-8"))
            stack.enter_context(redirect_stdout(log))
            for file in outputs:
                remove_leftovers(file.parent, file.name)
            if entry := job.params.get("cache") and cache.entry(job.params.cache, job.fingerprint):
                stack.enter_context(locked(entry.with_suffix(".lock")))
                if not job.is_forced and cache.restore(entry, outputs):
                    raise SystemExit(0)
            if snakemake.resources.get("gpu"):
                from fewface.runtime.cards import claim_card

                stack.enter_context(claim_card())
            yield job
            if entry:
                cache.store(entry, outputs)
            for checkpoint in _checkpoints(outputs[0]):
                checkpoint.unlink()
        except Exception:
            traceback.print_exc(file=sys.stdout)
            raise
