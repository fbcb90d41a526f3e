"""What every workflow script does around its one library call."""

import os
import shutil
import sys
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from filelock import FileLock

from fewface.backbones.weights import Pinned, read_pinned
from fewface.errors import FewfaceError, UsageError
from fewface.faces.registry import PinnedDetector
from fewface.files import atomic, digest, read_json, sha256
from fewface.runtime.cards import claim_card
from fewface.runtime.network import Hardware
from fewface.runtime.weights import Weights, provide

if TYPE_CHECKING:
    from fewface.backbones.limits import Limits
    from fewface.backbones.training_loop import Run
    from fewface.recognize.enrolment import Shards


class Job:
    def __init__(self, snakemake: Any) -> None:
        self._snakemake = snakemake
        self.given = SimpleNamespace(**snakemake.params.given)
        self.output = Path(snakemake.output[0])  # the one that carries the fingerprint
        self.checkpoint = self.output.with_suffix(".checkpoint")

    def paths(self, name: str) -> list[Path]:
        given = self._snakemake.input.get(name, [])
        return [Path(given)] if isinstance(given, str) else [Path(path) for path in given]

    def path(self, name: str) -> Path:
        (path,) = self.paths(name)
        return path

    def result(self, name: str) -> Path:
        """An output with a fixed name. Marks of what it held before are removed first."""
        for mark in self.output.parent.glob(f"*{self.output.suffix}"):
            mark.unlink()
        _remove_leftovers(path := Path(self._snakemake.output[name]))
        return path

    def mark_done(self) -> None:
        with atomic(self.output) as partial:
            partial.touch()

    def shards(self, prefix: str = "") -> "Shards":
        from fewface.recognize.enrolment import Shards

        return Shards(*(self.paths(prefix + name) for name in Shards.__match_args__))

    def method(self, *inputs: str) -> str:
        """The fingerprint of this job's code and settings, and of these inputs' content."""
        return digest(self.given.method, [sha256(p) for name in inputs for p in self.paths(name)])

    def run(self, label: str, steps: int) -> "Run":
        import torch

        from fewface.backbones.training_loop import Run

        torch.set_num_threads(self.hardware.threads)
        return Run(label, steps, self.given.seed, self.hardware.device, self.checkpoint)

    @cached_property
    def backbones(self) -> list[Pinned]:
        pinned = read_pinned(self.paths("backbones"))
        self._restore([each.weights for each in pinned])
        return pinned

    @cached_property
    def detector(self) -> PinnedDetector:
        pinned = PinnedDetector(**read_json(self.path("detector")))
        self._restore(pinned.weights)
        return pinned

    @property
    def limits(self) -> "Limits":
        from fewface.backbones.limits import Limits
        from fewface.records import load_record

        return load_record(self.path("limits"), Limits)

    def _restore(self, weights: list[Weights]) -> None:
        """Put back any that were deleted from the cache."""
        missing = [each for each in weights if not each.path.exists()]
        files = self._snakemake.config["weights_files"]
        try:
            provide(missing, [Path(files[each.name]) for each in missing if each.name in files])
        except UsageError as error:
            raise FewfaceError("the cache has lost its weights/: delete its stages/ too") from error

    @cached_property
    def hardware(self) -> Hardware:
        return Hardware.choose(self._snakemake.config["device"], self._snakemake.threads)

    def is_current(self) -> bool:
        made = self.output.stat().st_mtime_ns if self.output.exists() else -1
        return made >= max((Path(p).stat().st_mtime_ns for p in self._snakemake.input), default=0)


def _remove_leftovers(path: Path) -> None:
    """What a killed job had half written."""
    for leftover in path.parent.glob(f".{path.name}.*.partial"):
        shutil.rmtree(leftover, ignore_errors=True)


@contextmanager
def started(snakemake: Any) -> Iterator[Job]:
    """Prints go to the log, progress to the terminal, and a failure becomes one line."""
    job = Job(snakemake)
    if snakemake.config["private"]:
        os.umask(0o077)
    terminal = sys.stdout if sys.stdout.isatty() else sys.stderr
    with ExitStack() as stack:
        try:
            log = stack.enter_context(Path(snakemake.log[0]).open("a", 1, "utf-8"))
            stack.enter_context(redirect_stdout(log))
            stack.enter_context(redirect_stderr(terminal))
            if job.given.is_cached:
                stack.enter_context(FileLock(job.output.with_name(f"{job.output.name}.lock")))
                if job.is_current():  # another run that shares the cache has just made it
                    raise SystemExit(0)
            _remove_leftovers(job.output)
            _remove_leftovers(job.checkpoint)
            if snakemake.resources.get("gpu"):
                stack.enter_context(claim_card())
            yield job
            job.checkpoint.unlink(missing_ok=True)
        except (FewfaceError, OSError) as error:
            failure = FewfaceError.of(error)
            print(failure.as_line(), file=sys.__stderr__, flush=True)
            traceback.print_exc(file=sys.stdout)
            raise SystemExit(failure.exit_status) from None
