"""A folder, read as a manifest that has only the column `file`."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from pharynx.errors import PharynxError
from pharynx.media.table import Row

# Files are read by content, so any other ending may be a recording's.
_TABLES = ".csv", ".xlsx"
_SYSTEM_FILES = "thumbs.db", "desktop.ini", "dicomdir", "__macosx"


def rows_of_folder(folder: Path, ignored: Collection[Path] = ()) -> Iterator[Row]:
    """Its files and those of its subfolders, by name."""
    try:
        for path in _files(folder, {path.resolve() for path in (folder, *ignored)}):
            name = path.relative_to(folder).as_posix()
            yield Row(name, {"file": name}, "", titles={"file": "file"})
    except OSError as error:
        raise PharynxError("bad_folder", f"{folder} cannot be read: {error.strerror}.") from error


def _files(folder: Path, visited: set[Path]) -> Iterator[Path]:
    for name in sorted(os.listdir(folder)):  # noqa: PTH208, as names take less memory
        path = folder / name
        if name.startswith(".") or name.lower() in _SYSTEM_FILES:
            continue
        try:
            if not path.is_dir():
                if path.suffix.lower() not in _TABLES:
                    yield path
            elif path.resolve() not in visited:
                visited.add(path.resolve())
                yield from _files(path, visited)
        except OSError:
            yield path  # to fail in a row of its own
