"""Creates a dataset's or a pack's folder atomically."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pharynx.disk import flush_to_disk
from pharynx.errors import PharynxError


def check_unused(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise PharynxError("out_exists", f"{folder} is in use. Name a new or empty folder.")


@contextmanager
def atomic_folder(out: Path, mode: int = 0o777) -> Iterator[Path]:
    """A temporary folder, which is renamed to `out` if the block succeeds."""
    out = out.resolve()
    try:
        check_unused(out)
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(".part", f".{out.name}.", out.parent) as scratch:
            (draft := Path(scratch) / "draft").mkdir(mode)
            yield draft
            for path in *draft.rglob("*"), draft:
                flush_to_disk(path)
            draft.replace(out)
        flush_to_disk(out.parent)
    except OSError as error:
        why = error.strerror or str(error).splitlines()[0]
        raise PharynxError("bad_output", f"{out} was not written: {why}.") from error
