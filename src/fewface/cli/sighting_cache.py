"""`identify --cache`: the faces of photos seen before, which outlast a change of gallery."""

import io
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

import numpy as np

from fewface.errors import UsageError
from fewface.files import digest, file_state
from fewface.recognize.recognizer import Recognizer, Result, Sighting
from fewface.workflow.code import code_fingerprint

APPLICATION_ID = 0x66657766  # "fewf"
COMMIT_EVERY = 200


class SightingCache:
    def __init__(self, path: Path, recognizer: Recognizer, main_face: bool) -> None:
        self._recognizer, self._main_face = recognizer, main_face
        code = code_fingerprint("align"), code_fingerprint("embed")
        detector = recognizer.model.pinned_detector()
        self._method = digest(code, detector, detector.entry, recognizer.model.backbones, main_face)
        path.parent.mkdir(parents=True, exist_ok=True)
        is_new = not path.exists() or not path.stat().st_size
        try:
            self._file = sqlite3.connect(path, timeout=60)
            if is_new:
                self._file.executescript(
                    f"BEGIN; PRAGMA application_id = {APPLICATION_ID}; CREATE TABLE IF NOT EXISTS "
                    "sightings (photo TEXT PRIMARY KEY, state TEXT, arrays BLOB); COMMIT"
                )
            if self._file.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
                raise sqlite3.DatabaseError("it belongs to another program")
        except sqlite3.DatabaseError as error:
            raise UsageError(f"{path} is not a fewface cache ({error})") from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.commit()
        self._file.close()

    def identify(self, photos: Sequence[str]) -> Iterator[Result]:
        paths = (Path(photo).absolute() for photo in photos)
        keys = [
            (digest(str(path), self._main_face), digest(file_state(path), self._method))
            for path in paths
        ]
        known = set(self._file.execute("SELECT photo, state FROM sightings"))
        new = (photo for photo, key in zip(photos, keys, strict=True) if key not in known)
        fresh = self._recognizer.identify_many(new, self._main_face, sightings=True)
        for index, (photo, key) in enumerate(zip(photos, keys, strict=True)):
            if key in known:
                query = self._file.execute("SELECT arrays FROM sightings WHERE photo = ?", key[:1])
                stored = io.BytesIO(query.fetchone()[0])
                sighting = Sighting(*(np.load(stored) for _ in Sighting._fields))
                yield Result(photo, self._recognizer.recall(sighting), "", sighting)
                continue
            result = next(fresh)
            if result.sighting and not result.unreadable:
                stored = io.BytesIO()
                for array in result.sighting:
                    np.save(stored, array)
                self._file.execute(
                    "REPLACE INTO sightings VALUES (?, ?, ?)", (*key, stored.getvalue())
                )
            if index % COMMIT_EVERY == 0:
                self._file.commit()
            yield result
