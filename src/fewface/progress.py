"""Progress bars with time left, shown only on a terminal."""

import operator
import os
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")
RELAYED = "FEWFACE_RELAY_PROGRESS"  # set by the launcher, which draws one bar for all its jobs
PREFIX = "fewface: progress: "


def track(items: Iterable[Item], label: str, total: int | None = None) -> Iterator[Item]:
    if os.environ.get(RELAYED):
        yield from _relayed(items, total or operator.length_hint(items))
        return
    if not sys.stderr.isatty():
        yield from items
        return
    from rich import console, markup, progress

    terminal = console.Console(file=sys.stderr)
    # Rich would otherwise send what is printed to the terminal, even from a pipe or a log.
    with progress.Progress(console=terminal, transient=True, redirect_stdout=False) as bar:
        yield from bar.track(items, total, description=markup.escape(label))


def _relayed(items: Iterable[Item], total: int) -> Iterator[Item]:
    rule = Path(sys.argv[0]).stem.rpartition(".")[2]  # Snakemake runs tmp<random>.<rule>.py

    def tell(done: int) -> float:
        if total:
            print(f"{PREFIX}{rule} {done} {total}", file=sys.stderr, flush=True)
        return time.monotonic()

    told = tell(0)
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() > told + 0.5:
            told = tell(done)
