"""Files from their publishers, into the cache. Nothing else in fewface uses the network."""

import hashlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from fewface.errors import FewfaceError
from fewface.files import atomic, cache_path, locked, sha256
from fewface.progress import track

TIMEOUT = (10, 60)  # seconds to connect, and between bytes
PIECE = 1 << 16
INSIGHTFACE_RELEASE = "https://github.com/deepinsight/insightface/releases/download/model-zoo/"


@dataclass(frozen=True)
class Download:
    file: str
    url: str
    sha256: str | None = None  # None where the publisher gives none

    @property
    def path(self) -> Path:
        return cache_path("downloads", self.file)

    def identity(self) -> str:
        """The same before and after the download, but not once another file takes its place."""
        if not self.path.is_file():
            return self.url
        as_downloaded = self._receipt.read_text() if self._receipt.exists() else self.sha256
        found = sha256(self.path)
        return self.url if found == as_downloaded else found

    def fetch(self) -> Path:
        """A file that is already there is used as it is, and a broken-off one is resumed."""
        if not self.path.exists():
            with locked(self._beside(".lock")):
                if not self.path.exists():
                    self._download()
        return self.path

    @property
    def _receipt(self) -> Path:
        return self._beside(".sha256")

    def _beside(self, suffix: str) -> Path:
        return self.path.with_name(f".{self.file}{suffix}")

    def _download(self) -> None:
        import requests

        partial = self._beside(".partial")
        try:
            self._transfer(partial)
        except requests.HTTPError as error:
            partial.unlink(missing_ok=True)
            raise self._failure(f"the server answered {error.response.status_code}") from error
        except requests.RequestException as error:
            raise self._failure("the host cannot be reached, or broke off") from error
        found = sha256(partial)
        if self.sha256 not in (None, found):
            partial.unlink()
            raise self._failure(f"its checksum is {found}, not {self.sha256}")
        self._receipt.write_text(found)
        partial.replace(self.path)

    def _transfer(self, partial: Path) -> None:
        import requests

        have = partial.stat().st_size if partial.exists() else 0
        headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
        with requests.get(self.url, headers=headers, stream=True, timeout=TIMEOUT) as response:
            if have and response.status_code == requests.codes.range_not_satisfiable:
                partial.unlink()
                self._transfer(partial)
                return
            response.raise_for_status()
            if response.headers.get("Content-Type", "").startswith("text/html"):
                raise self._failure("a web page came instead, perhaps a network's login page")
            pieces = int(response.headers.get("Content-Length", 0)) // PIECE or None
            resumed = response.status_code == requests.codes.partial_content
            with partial.open("ab" if resumed else "wb") as file:
                file.writelines(track(response.iter_content(PIECE), self.file, pieces))

    def _failure(self, reason: str) -> FewfaceError:
        return FewfaceError(
            f"cannot download {self.url} ({reason}). Get it another way, and save it as {self.path}"
        )


@dataclass(frozen=True)
class Zipped(Download):
    """A file that is published inside the zip at `url`. The checksum is the file's own."""

    def _download(self) -> None:
        import zipfile
        import zlib

        archive = Download(PurePosixPath(self.url).name, self.url)
        try:
            with zipfile.ZipFile(archive.fetch()) as zipped:
                members = {PurePosixPath(name).name: name for name in zipped.namelist()}
                content = zipped.read(members[self.file])
        except (zipfile.BadZipFile, zlib.error, KeyError) as error:
            raise _refusal(archive, f"is damaged, or holds no {self.file}") from error
        if (found := hashlib.sha256(content).hexdigest()) != self.sha256:
            raise _refusal(archive, f"holds a {self.file} with checksum {found}, not {self.sha256}")
        with atomic(self.path) as partial:
            partial.write_bytes(content)


def _refusal(archive: Download, reason: str) -> FewfaceError:
    return FewfaceError(f"{archive.path} {reason}: delete it and run again")
