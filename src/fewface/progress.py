"""Progress bars with time left, shown only on a terminal."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def track(items: Iterable[Item], label: str, total: int | None = None) -> Iterator[Item]:
    if not sys.stderr.isatty():
        yield from items
        return
    from rich import console, markup, progress

    terminal = console.Console(file=sys.stderr)
    # Rich would otherwise send what is printed to the terminal, even from a pipe or a log.
    with progress.Progress(console=terminal, transient=True, redirect_stdout=False) as bar:
        yield from bar.track(items, total, description=markup.escape(label))
