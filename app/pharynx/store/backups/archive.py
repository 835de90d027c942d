"""A backup's file: a plain tar, which ends with the checksums of all that is before them."""

import hashlib
import io
import os
import re
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO, Literal

from pydantic import BaseModel, ValidationError

from pharynx.errors import PharynxError
from pharynx.settings import DATASET_KEY

LABEL, DATABASE, SUMS = "pharynx-backup.json", "database.sqlite", "SHA256SUMS"
HISTORY = "packs/history.json"

# One step of a path, which can lead nowhere else.
NAME = re.compile(r"(?!\.\.?(/|$))[\w.-]{1,200}")
_PATH = re.compile(
    "|".join(map(re.escape, (LABEL, DATABASE, SUMS, HISTORY, DATASET_KEY)))
    + rf"|(media/{NAME.pattern}|packs/[0-9a-f]{{64}})/{NAME.pattern}"
)
_CHUNK = 2**20


class Label(BaseModel):
    """Backups outlive releases: another layout needs another `format`, and a reader for each."""

    format: Literal[1] = 1
    release: str
    made_at: datetime


def damaged(problem: str) -> PharynxError:
    return PharynxError("bad_backup", f"This is no sound backup: {problem}. Use another.")


class Member:
    """A file's content, hashed as it is read."""

    def __init__(self, name: str, content: IO[bytes]) -> None:
        self.name, self._content, self._sha256 = name, content, hashlib.sha256()

    def read(self, size: int = -1) -> bytes:
        self._sha256.update(chunk := self._content.read(size))
        return chunk

    def digest(self) -> str:
        while self.read(_CHUNK):
            pass
        return self._sha256.hexdigest()

    def checksum_line(self) -> bytes:
        """As `sha256sum` writes it."""
        return f"{self.digest()}  {self.name}\n".encode()


class Writer:
    def __init__(self, tar: tarfile.TarFile, sums: IO[bytes]) -> None:
        self._tar, self._sums = tar, sums

    def add(self, name: str, content: IO[bytes]) -> None:
        header = tarfile.TarInfo(name)
        header.size, header.mode, header.mtime = content.seek(0, 2), 0o600, int(time.time())
        content.seek(0)
        self._tar.addfile(header, member := Member(name, content))
        _clear_member_cache(self._tar)
        self._sums.write(member.checksum_line())


@contextmanager
def writing(path: Path, label: Label) -> Iterator[Writer]:
    path.touch(mode=0o600)
    with tarfile.open(path, "w:") as tar, tempfile.TemporaryFile(dir=path.parent) as sums:
        writer = Writer(tar, sums)
        writer.add(LABEL, io.BytesIO(label.model_dump_json(indent=1).encode()))
        yield writer
        writer.add(SUMS, sums)


def label_of(file: IO[bytes]) -> Label:
    with _opened(file) as tar:
        first = tar.next()
        if not (first and first.name == LABEL and first.isreg()):
            raise damaged(f"it does not begin with {LABEL}")
        try:
            return Label.model_validate_json(_content(tar, first).read(_CHUNK))
        except ValidationError as error:
            if error.errors()[0]["loc"] == ("format",):
                message = "A newer release of Pharynx made this backup. Upgrade to restore it."
                raise PharynxError("newer_backup", message) from error
            raise damaged(f"{LABEL} cannot be read") from error


def members(file: IO[bytes]) -> Iterator[Member]:
    """What they held is known to be sound only once the last has been passed."""
    expected, sound = hashlib.sha256(), False
    with _opened(file) as tar:
        while header := tar.next():
            _clear_member_cache(tar)
            if not (header.isreg() and not header.issparse() and _PATH.fullmatch(header.name)):
                raise damaged("it holds a link, or a path that no backup has")
            if header.offset_data + header.size > _size_of(file):
                raise damaged("it is cut off")
            member = Member(header.name, _content(tar, header))
            sound = header.name == SUMS and member.digest() == expected.hexdigest()
            if header.name != SUMS:
                yield member
                expected.update(member.checksum_line())
    if not sound:
        raise damaged("it is cut off, or does not match its checksums")


@contextmanager
def _opened(file: IO[bytes]) -> Iterator[tarfile.TarFile]:
    file.seek(0)
    try:
        with tarfile.open(fileobj=file, mode="r:") as tar:
            yield tar
    except tarfile.TarError as error:
        raise damaged("it is cut off, or is no uncompressed tar file") from error


def _content(tar: tarfile.TarFile, header: tarfile.TarInfo) -> IO[bytes]:
    return tar.extractfile(header) or io.BytesIO()


def _size_of(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _clear_member_cache(tar: tarfile.TarFile) -> None:
    """tarfile keeps every header, and a site may have millions of files."""
    tar.members.clear()  # type: ignore[attr-defined]
