"""Failures that a user can act on. They are shown as a message, without a traceback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

NOTICE = "fewface: note: "


@cache
def notify(message: str) -> None:
    """One line, once a process, on something that fewface did otherwise than expected."""
    print(NOTICE + message, file=sys.__stderr__, flush=True)


class FewfaceError(Exception):
    exit_status = 1
    prefix = "fewface: error: "


@contextmanager
def exit_on_error() -> Iterator[None]:
    """One line and an exit status, in place of a traceback."""
    try:
        yield
    except (FewfaceError, OSError, MemoryError) as error:
        kind = type(error) if isinstance(error, FewfaceError) else FewfaceError
        message = "there was not enough memory" if isinstance(error, MemoryError) else str(error)
        print(kind.prefix + " ".join(message.splitlines()), file=sys.__stderr__, flush=True)
        raise SystemExit(kind.exit_status) from None


class UsageError(FewfaceError):
    """Bad arguments or configuration."""

    exit_status = 2
    prefix = "fewface: bad input: "


class UnreadablePhotoError(FewfaceError):
    """A file that cannot be decoded as a photo."""


class ReadingFailedError(UnreadablePhotoError):
    """The fault of the machine and not of the file, so another try may succeed."""


class NoFaceError(FewfaceError):
    """A photo without a face, where one is needed."""
