"""Overlapping decoding with compute."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice, repeat
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def batched(items: Iterable[Item], size: int, ramp: int = 0) -> Iterator[list[Item]]:
    """With `ramp`, that many batches of 1, then of 2, 4...: a short job reaches every thread."""
    remaining = iter(items)
    sizes = chain(
        (2**power for power in range(size.bit_length() - 1) for _ in range(ramp)), repeat(size)
    )
    while batch := list(islice(remaining, next(sizes))):
        yield batch


def map_ahead(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """`map` on a pool of threads. Unlike `Executor.map`, it holds only a few results at a time."""
    # One more than the cores, so that none waits while a thread runs Python.
    with ThreadPoolExecutor(threads + 1) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
