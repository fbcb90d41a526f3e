"""The shared cache's copies of outputs. They are no rule's outputs, so Snakemake leaves them be."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from fewface.files import atomic, cache_folder, copy_file, digest, is_writable, remove_leftovers


def shelf(folder: Path) -> str:
    """The name under which all that was made from a folder of photos is kept."""
    return f"{folder.name[:50]}-{digest(str(folder))}"


def shelves() -> list[Path]:
    return list(cache_folder().glob(f"stages/*-{'[0-9a-f]' * 16}/"))


def entry(shelf: str, fingerprint: str) -> Path:
    return cache_folder() / "stages" / shelf / fingerprint


def restore(entry: Path, outputs: Sequence[Path]) -> bool:
    try:
        for output in outputs:
            copy_file(entry / f"output{output.suffix}", output)
    except FileNotFoundError:
        return False
    print(f"copied from {entry}")
    return True


def store(entry: Path, outputs: Sequence[Path]) -> None:
    if not is_writable(entry.parent):
        return
    shutil.rmtree(entry, ignore_errors=True)
    remove_leftovers(entry.parent, entry.name)
    with atomic(entry) as partial:
        partial.mkdir()
        for output in outputs:
            shutil.copyfile(output, partial / f"output{output.suffix}")
