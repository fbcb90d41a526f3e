"""Failures that a user can act on. They are shown as a message, without a traceback."""

import sys
from functools import cache

NOTICE = "fewface: note: "


@cache
def notify(message: str) -> None:
    """One line, once a process, on something that fewface did otherwise than expected."""
    print(NOTICE + message, file=sys.__stderr__, flush=True)


class FewfaceError(Exception):
    exit_status = 1
    prefix = "fewface: error: "

    @staticmethod
    def of(error: "FewfaceError | OSError") -> "FewfaceError":
        return error if isinstance(error, FewfaceError) else FewfaceError(str(error))

    def as_line(self) -> str:
        return self.prefix + " ".join(str(self).splitlines())


class UsageError(FewfaceError):
    """Bad arguments or configuration."""

    exit_status = 2
    prefix = "fewface: bad input: "


class UnreadablePhotoError(FewfaceError):
    """A file that cannot be decoded as a photo."""


class NoFaceError(FewfaceError):
    """A photo without a face, where one is needed."""
