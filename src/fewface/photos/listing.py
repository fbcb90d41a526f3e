"""Which photos a folder holds, and whose they are."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from fewface.errors import UsageError
from fewface.files import digest, file_state, printable

SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".heic", ".heif", ".hif"),
    *(".avif", ".tif", ".tiff", ".bmp", ".gif", ".pgm", ".ppm", ".pnm"),
)
# Thumbnails and sidecars that macOS archives and network drives leave among the photos.
CLUTTER = ("__MACOSX", "@eaDir", "lost+found")


class Labelled(NamedTuple):
    name: str
    path: str


def find_photos(folder: str | os.PathLike[str]) -> Iterator[str]:
    """Every photo below `folder`, sorted by name at each level. Links are followed."""
    return _walk(os.fspath(folder), _lineage(folder))


def list_people(folder: str | os.PathLike[str]) -> list[Labelled]:
    """The photos of `<name>/<any photos>` and `<name>.jpg`, each with its person's name."""
    root = _lineage(folder)
    photos = []
    for entry in _entries(os.fspath(folder)):
        if entry.is_dir():
            name = _name(entry.name)
            photos += [Labelled(name, path) for path in _descend(entry, root)]
        elif _is_photo(entry):
            photos.append(Labelled(_name(entry.name.rpartition(".")[0]), entry.path))
    return photos


def list_names(folder: str | os.PathLike[str]) -> list[str]:
    """Everyone who has a folder, even if it holds no photo."""
    return [_name(entry.name) for entry in _entries(os.fspath(folder)) if entry.is_dir()]


def photo_key(photo: Labelled) -> str:
    """Changes when the photo is edited, replaced, moved or given to someone else."""
    return digest(photo.name, file_state(photo.path))


def _walk(folder: str, above: tuple[str, ...]) -> Iterator[str]:
    """`above` are the real paths of the folders that it is in, and last its own."""
    for entry in _entries(folder):
        if entry.is_dir():
            yield from _descend(entry, above)
        elif _is_photo(entry):
            yield entry.path


def _descend(folder: os.DirEntry[str], above: tuple[str, ...]) -> Iterator[str]:
    """A link to any folder above this one is a loop, and would also bring in its neighbours."""
    real = (
        _lineage(folder)
        if folder.is_symlink()
        else (above[-1].rstrip(os.sep) + os.sep + folder.name,)
    )
    try:
        if real[-1] not in above:
            yield from _walk(folder.path, above + real)
    except UsageError:
        yield folder.path  # to be reported as unreadable, like a photo that cannot be opened


def _lineage(folder: str | os.PathLike[str]) -> tuple[str, ...]:
    real = Path(folder).resolve()
    return (*map(str, real.parents), str(real))


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            shown = [e for e in entries if not e.name.startswith(".") and e.name not in CLUTTER]
    except OSError as error:
        raise UsageError(f"cannot list {printable(folder)}: {error.strerror}") from error
    # A link that leads nowhere stays in if it is named like a photo, to be reported as unreadable.
    return sorted((e for e in shown if not _links_to_itself(e)), key=lambda entry: entry.name)


def _links_to_itself(entry: os.DirEntry[str]) -> bool:
    try:
        entry.is_dir()
    except OSError:
        return True
    return False


def _is_photo(entry: os.DirEntry[str]) -> bool:
    return entry.name.lower().endswith(SUFFIXES) and (entry.is_file() or entry.is_symlink())


def _name(file_name: str) -> str:
    # macOS stores "é" as two code points, and other systems as one.
    return unicodedata.normalize("NFC", printable(file_name))
