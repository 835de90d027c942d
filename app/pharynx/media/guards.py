"""File checks and error handling shared by the picture, sound and video decoders."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import BinaryIO

from pharynx import disk
from pharynx.errors import PharynxError


def check_file(path: Path, what: str, megabytes: float) -> None:
    if not path.is_file():
        raise PharynxError("undecodable", f"The {what} must be an ordinary file that exists.")
    size = path.stat().st_size
    if not size:
        raise PharynxError("empty_file", "The file is empty. Export it and send it again.")
    if is_zip(path):
        message = f"The file is a ZIP archive. Unzip it, and send the {what} that is inside."
        raise PharynxError("unsupported_format", message, HTTPStatus.UNSUPPORTED_MEDIA_TYPE)
    if size > megabytes * 1e6:
        message = f"The file is over the limit of {megabytes:g} MB for a {what}."
        raise PharynxError("too_large", message, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)


def is_zip(path: Path) -> bool:
    """By its start: a phone's photo may have an archive appended."""
    with path.open("rb") as file:
        return file.read(4) in (b"PK\3\4", b"PK\5\6", b"PK\7\x08")


class UnnamedFile:
    """FFmpeg would let the file's extension override what it detects in the content."""

    def __init__(self, file: BinaryIO) -> None:
        self.read, self.tell, self._file = file.read, file.tell, file

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        try:
            return self._file.seek(offset, whence)
        except OSError:
            # FFmpeg tries offsets that do not exist, and expects an answer, not an exception.
            return -1


def damaged(what: str) -> PharynxError:
    message = f"The {what} is damaged or cut short. Export it and send it again."
    return PharynxError("undecodable", message)


@contextmanager
def sanitised_errors(what: str) -> Iterator[None]:
    """Decoders' warnings and errors quote header values and paths, so none is passed on."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (PharynxError, MemoryError):
        raise
    except Exception as error:
        if disk.is_full(error):
            raise
        raise damaged(what) from error
