"""Overlapping decoding with compute."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice, repeat
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def shared_out(
    items: Iterable[Item], size: int, threads: int, cost: Callable[[Item], float]
) -> Iterator[list[Item]]:
    """Batches that keep every thread busy. They start at 1, 2, 4... items, for the sake of a short
    job, and each ends early once its items have cost 1 in all."""
    remaining = iter(items)
    ramp = (2**power for power in range(size.bit_length() - 1) for _ in range(threads))
    for most in chain(ramp, repeat(size)):
        batch, spent = [], 0.0
        for item in islice(remaining, most):
            batch.append(item)
            if (spent := spent + cost(item)) >= 1:
                break
        if not batch:
            return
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
