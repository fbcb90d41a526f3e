"""`fewface identify`: from paths to rows, and to whatever else was asked for."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from fewface.cli import copies, rows
from fewface.errors import UsageError
from fewface.files import printable
from fewface.photos.listing import SUFFIXES, find_photos
from fewface.progress import track
from fewface.recognize.recognizer import Recognizer, Result


@dataclass(frozen=True)
class Outputs:
    csv: Path | None
    json: bool
    annotate: Path | None
    sort_into: Path | None
    unknowns: Path | None
    cache: Path | None

    def folders(self) -> list[Path]:
        return [folder for folder in (self.annotate, self.sort_into, self.unknowns) if folder]

    def check(self, model: Path) -> None:
        for folder in self.folders():
            if folder.exists() and not folder.is_dir():
                raise UsageError(f"{folder} is a file, where a folder is needed")
        for file in filter(None, (self.csv, self.cache)):
            if file.is_dir():
                raise UsageError(f"{file} is a folder, where a file is needed")
            if file.suffix.lower() in SUFFIXES or file.resolve() == model.resolve():
                raise UsageError(f"refusing to write over {file}")


def identify_paths(
    model: Path,
    paths: Sequence[str],
    outputs: Outputs,
    *,
    main_face: bool,
    weights: Sequence[Path],
    device: str,
    false_accept_rate: float | None,
) -> None:
    outputs.check(model)
    photos = [photo for path in paths for photo in _photos(path, outputs.folders())]
    recognizer = Recognizer.load(model, weights, device, false_accept_rate)
    if recognizer.model.settings.get("private", True):
        os.umask(0o077)

    tally: Counter[str] = Counter()
    with ExitStack() as stack:
        if outputs.cache:
            from fewface.cli.sighting_cache import SightingCache

            cache = stack.enter_context(SightingCache(outputs.cache, recognizer, main_face))
            results = cache.identify(photos)
        else:
            results = recognizer.identify_many(photos, main_face, sightings=bool(outputs.unknowns))
        prints_rows = outputs.json or not outputs.csv
        if not (prints_rows and sys.stdout.isatty()):  # there, the rows are the progress
            results = track(results, "identify", len(photos))
        results = _copied(results, recognizer, outputs)
        rows.write(_rows(results, tally), outputs.csv, outputs.json, photos, recognizer.names)
    if sys.stderr.isatty() or outputs.csv:
        counts = ", ".join(f"{count} {status}" for status, count in sorted(tally.items()))
        print(f"{len(photos)} photos: {counts or 'nothing to name'}", file=sys.stderr)


def _photos(path: str, output_folders: Sequence[Path]) -> list[str]:
    if not Path(path).exists():
        raise UsageError(f"there is no file or folder {printable(path)}")
    if not Path(path).is_dir():
        return [path]
    # Copies that an earlier run left inside this folder are not new photos.
    root = Path(path).resolve()
    inside = [f.resolve().relative_to(root) for f in output_folders if root in f.resolve().parents]
    return [
        p for p in find_photos(path) if not any(Path(p).is_relative_to(path / f) for f in inside)
    ]


def _copied(
    results: Iterable[Result], recognizer: Recognizer, outputs: Outputs
) -> Iterator[Result]:
    groups = outputs.unknowns and copies.UnknownFaces(outputs.unknowns, recognizer.model)
    for result in results:
        if outputs.annotate and not result.unreadable:
            copies.annotate(result, outputs.annotate)
        if outputs.sort_into:
            copies.sort_into(result, outputs.sort_into)
        if groups:
            groups.save(result)
        yield result


def _rows(results: Iterable[Result], tally: Counter[str]) -> Iterator[rows.Row]:
    for result in results:
        if result.unreadable:
            print(
                f"cannot read {rows.shown(str(result.photo))}: {result.unreadable}", file=sys.stderr
            )
        for row in rows.rows_of(result):
            tally[row["status"]] += 1
            yield row
