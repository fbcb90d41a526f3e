"""`fewface cache`: what the cache holds, and making it smaller."""

import re
import shutil
from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from rich.filesize import decimal

from fewface.files import cache_folder

FOLDERS = {
    "downloads": "the publishers' files",
    "photos": "FairFace, LFW and the sample, unpacked",
    "weights": "the networks that models need",
    "converted": "those networks, prepared for this computer",
    "stages": "work on the reference people, for new work folders to start from",
}
REMADE = ("converted", "stages")  # from the other three, when next needed
_MADE_BY_FEWFACE = re.compile(r"(.+-)?[0-9a-f]{16}|pretrained|\.[0-9a-f]{16}\..+\.partial")


def show_cache() -> None:
    print(cache_folder())
    for name, content in FOLDERS.items():
        print(f"  {name + '/':11} {decimal(_size(cache_folder() / name)):>9}  {content}")
    print(f"--prune would free {decimal(sum(map(_size, _prunable())))}.")


def prune_cache() -> None:
    freed = 0
    for folder in _prunable():
        with suppress(Timeout), ExitStack() as held:  # a running job holds one of its locks
            for lock in (*folder.glob("*.lock"), *folder.parent.glob(f"{folder.name}.lock")):
                held.enter_context(FileLock(lock).acquire(blocking=False))
            freed += _size(folder)
            shutil.rmtree(folder)
    print(f"Freed {decimal(freed)}.")


def _prunable() -> list[Path]:
    found = (path for name in REMADE for path in (cache_folder() / name).glob("*"))
    return [
        p for p in found if _MADE_BY_FEWFACE.fullmatch(p.name) and p.is_dir() and not p.is_symlink()
    ]


def _size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
