"""Durable, atomic file writes, and file locks between processes."""

import errno
import fcntl
import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def is_full(error: BaseException | None) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def flush_to_disk(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary path that atomically replaces `path`. Two workers may write at once."""
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        yield (draft := Path(scratch) / path.name)
        flush_to_disk(draft)
        draft.replace(path)
    flush_to_disk(path.parent)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """An exclusive flock, between processes or threads. It is released if its holder dies."""
    with path.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
