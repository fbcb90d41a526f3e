"""Files from their publishers, into the cache. Nothing else in fewface uses the network."""

from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from fewface.errors import FewfaceError
from fewface.files import cache_folder, sha256
from fewface.progress import track

TIMEOUT = (10, 60)  # seconds to connect, and between bytes
PIECE = 1 << 16


@dataclass(frozen=True)
class Download:
    file: str
    url: str
    sha256: str | None = None  # None where the publisher gives none

    @property
    def path(self) -> Path:
        return cache_folder() / "downloads" / self.file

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
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self._beside(".lock")):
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
