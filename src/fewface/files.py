"""The cache folder, checksums, and writes that never leave half a file."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import platformdirs

_PACKAGE = Path(__file__).parent
# The Snakefile and its files: inside the package in a wheel, and above it in a checkout.
WORKFLOW = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]


def cache_folder() -> Path:
    chosen = os.environ.get("FEWFACE_CACHE")
    return (
        Path(chosen).expanduser().resolve() if chosen else platformdirs.user_cache_path("fewface")
    )


def as_path(text: str) -> Path:
    """Paths are pickled as calls to this, since each Python keeps pathlib's classes elsewhere."""
    return Path(text)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_json(path: Path, value: object) -> None:
    with atomic(path) as partial:
        partial.write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", "utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def printable(path: str) -> str:
    """A file name as valid Unicode, whatever bytes it is made of."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def digest(*parts: object) -> str:
    """A short fingerprint of values whose `repr` is stable."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def file_state(path: str | Path) -> str:
    """Changes whenever the file does. The change time catches what keeps size and mtime."""
    try:
        state = os.stat(path)  # noqa: PTH116 (a Path costs more than the call)
    except OSError:
        return digest(str(path))
    return digest(str(path), state.st_size, state.st_mtime_ns, state.st_ctime_ns)


@contextmanager
def atomic(target: Path | str) -> Iterator[Path]:
    """A path to write a file or folder to, which becomes `target` if the block succeeds."""
    target = Path(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(".partial", f".{target.name[:100]}.", target.parent))
    try:
        yield scratch / target.name
        (scratch / target.name).replace(target)
    finally:
        shutil.rmtree(scratch)


def copy_file(source: Path, target: Path) -> None:
    with atomic(target) as partial:
        shutil.copyfile(source, partial)


@contextmanager
def locked(lock: Path) -> Iterator[None]:
    from filelock import FileLock  # it brings in asyncio, which `identify` has no time for

    lock.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(lock):
        yield
