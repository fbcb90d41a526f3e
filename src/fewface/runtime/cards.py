"""Giving parallel jobs on one machine a GPU each. Snakemake counts GPUs, but assigns none."""

import os
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from filelock import FileLock, Timeout

from fewface.files import cache_path, digest


def visible_cards() -> list[str]:
    if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [card for card in chosen.split(",") if card]
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True, check=False)
    return [line for line in answer.stdout.split() if line.startswith("GPU-")]


@contextmanager
def claim_card() -> Iterator[None]:
    """Hide all cards but a free one. If none is free, they are shared."""
    cards = visible_cards()
    with ExitStack() as held:
        for card in cards if len(cards) > 1 else ():
            lock = FileLock(cache_path("cards", digest(socket.gethostname(), card)))
            with suppress(Timeout):
                held.enter_context(lock.acquire(blocking=False))
                os.environ["CUDA_VISIBLE_DEVICES"] = card
                break
        yield
