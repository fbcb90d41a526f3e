"""Weights are kept under their checksum, so a model can never be run with the wrong ones."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fewface.downloads import Download
from fewface.errors import FewfaceError, UsageError
from fewface.files import atomic, cache_path

PUBLISHED = "the publisher's file"
GIVEN = "a file that was given as weights"


@dataclass(frozen=True)
class Weights:
    """The one exact file that a detector or a backbone needs."""

    name: str
    sha256: str
    origin: str  # in words, for the report
    download: Download | None = None

    def __post_init__(self) -> None:
        if not (len(self.sha256) == 64 and self.sha256.isalnum()):
            raise ValueError("a checksum is malformed")

    @property
    def path(self) -> Path:
        return kept_path(self.sha256)


def kept_path(checksum: str) -> Path:
    return cache_path("weights", checksum)


def checksum_of(file: Path) -> str:
    return hashlib.sha256(_whole(file)).hexdigest()


def keep(file: Path) -> str:
    """Copy the weights into the cache. Returns their checksum."""
    content = _whole(file)
    checksum = hashlib.sha256(content).hexdigest()
    if not kept_path(checksum).exists():
        with atomic(kept_path(checksum)) as partial:
            partial.write_bytes(content)
    return checksum


@contextmanager
def kept_on_trial(file: Path, name: str) -> Iterator[str]:
    """Keep the weights, unless the block finds that they are not what they should be."""
    was_kept = kept_path(checksum_of(file)).exists()
    checksum = keep(file)
    try:
        yield checksum
    except (UsageError, RuntimeError) as error:  # OpenVINO's, for a graph that does not fit
        if not was_kept:  # else it is some other network's
            kept_path(checksum).unlink()
        reason = error if isinstance(error, UsageError) else f"weights: {name} cannot run this file"
        raise UsageError(f"{reason}: {file}") from error


def origin_of(file: Path, download: Download | None) -> str:
    """Where the publisher's checksum is known, it decides, however the file got here."""
    if download and download.sha256:
        return PUBLISHED if checksum_of(file) == download.sha256 else GIVEN
    return PUBLISHED if download and file == download.path else GIVEN


def beside(model: Path, checksum: str) -> Path:
    """Where weights that were trained for a model are kept: they can be had nowhere else."""
    return model.parent / "weights" / checksum


def provide(
    needed: Sequence[Weights], files: Sequence[Path] = (), model: Path | None = None
) -> None:
    """See that a model's weights are in the cache: from `files`, from beside it, or by download."""
    for file in files:
        if not file.is_file():
            raise UsageError(f"weights: {file} is not a file")
        if checksum_of(file) not in {each.sha256 for each in needed}:
            wanted = " and ".join(f"{each.name} {each.sha256}" for each in needed)
            raise UsageError(f"{file} holds other weights: this model was enrolled with {wanted}")
        keep(file)
    # What only the user can supply is asked for before anything is downloaded.
    for each in sorted(needed, key=lambda each: each.origin == PUBLISHED):
        if not each.path.exists() and model and beside(model, each.sha256).is_file():
            keep(beside(model, each.sha256))
        if not each.path.exists() and each.download and each.origin == PUBLISHED:
            try:
                keep(each.download.fetch())
            except FewfaceError as error:
                raise FewfaceError(
                    f"{error}, or pass {each.download.file} with --weights"
                ) from error
        if not each.path.exists():
            raise UsageError(
                f"this model needs its {each.name} weights ({each.origin}). Pass them with "
                f"--weights: they are weights/{each.sha256}, in the cache that enrolled it "
                "or, if they were trained for it, in its results folder"
            )


def is_torch_file(file: Path) -> bool:
    with file.open("rb") as opened:
        return opened.read(2) in (b"PK", b"\x80\x02")  # a zip, or the older pickle


def _whole(file: Path) -> bytes:
    """The file's bytes. An ONNX file takes in the weights that lie in files beside it."""
    content = file.read_bytes()
    # Each tensor that lies outside has this key. Looking for it saves importing onnx.
    if b"\x0a\x08location\x12" not in content or is_torch_file(file):
        return content
    import onnx
    from google.protobuf.message import Error as ProtobufError

    try:
        return onnx.load(file, format="protobuf").SerializeToString(deterministic=True)
    except (onnx.checker.ValidationError, ProtobufError, OSError, ValueError) as error:
        raise UsageError(f"weights: cannot read the files beside {file}: {error}") from error
