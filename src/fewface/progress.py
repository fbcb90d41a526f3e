"""Progress bars with time left, shown only on a terminal."""

import sys
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


def track(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    if not sys.stderr.isatty():
        return items
    from rich import console, markup, progress

    terminal = console.Console(stderr=True)
    return progress.track(items, markup.escape(label), total, console=terminal, transient=True)
