"""The uploaded files, in a folder for each record."""

import shutil
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import sqlalchemy as sa

from pharynx.disk import flush_to_disk, replacing
from pharynx.store.outages import OUTAGES

ABANDONED_AFTER_S = 3600
SITE_FILE = "site-id"


class Blobs:
    def __init__(self, data_dir: Path, has_row: Callable[[str], bool]) -> None:
        self._media, self._unsettled = data_dir / "media", data_dir / "unsettled"
        self._has_row, self._site, self.place = has_row, data_dir / SITE_FILE, str(data_dir)
        for folder in self._media, self._unsettled:
            folder.mkdir(mode=0o700, exist_ok=True)

    def site(self) -> str | None:
        """The id of the shared database that these files belong to."""
        return self._site.read_text() if self._site.exists() else None

    def set_site(self, site_id: str) -> None:
        with replacing(self._site) as draft:
            draft.write_text(site_id)

    def folder(self, record_id: str) -> Path:
        """An analysis may add files of its own here. They are erased with the record."""
        return self._media / record_id

    def paths(self, record_id: str, count: int) -> list[Path]:
        return [self.folder(record_id) / str(index) for index in range(count)]

    def by_field(
        self, record_id: str, files: Sequence[Mapping[str, Any]]
    ) -> tuple[list[Path], dict[str, Path]]:
        """The files to analyse, and the attachments by their name."""
        stored = list(zip(files, self.paths(record_id, len(files)), strict=True))
        attachments = {file["field"]: path for file, path in stored if "field" in file}
        return [path for file, path in stored if "field" not in file], attachments

    def write(self, record_id: str, files: Sequence[BinaryIO]) -> list[Path]:
        paths = self.paths(record_id, len(files))
        (self._media / record_id).mkdir()
        for file, path in zip(files, paths, strict=True):
            file.seek(0)
            with path.open("xb") as copy:
                shutil.copyfileobj(file, copy)
        for path in (*paths, self._media / record_id, self._media):
            flush_to_disk(path)
        return paths

    @contextmanager
    def following_row(self, record_id: str) -> Iterator[None]:
        """Wraps the adding or erasing of a row. Afterwards its files exist only if it does.

        A marker lets `sweep` finish the job after a crash. Files without a marker are never
        swept, so that starting on an empty or older database destroys nothing.
        """
        (self._unsettled / record_id).touch()
        try:
            yield
        except BaseException as error:
            # A commit whose answer was lost may still land, so only `sweep` can tell.
            if not (isinstance(error, sa.exc.DBAPIError) and error.connection_invalidated):
                self._settle(record_id)
            raise
        with suppress(*OUTAGES):
            self._settle(record_id)

    def sweep(self) -> None:
        for marker in self._unsettled.iterdir():
            with suppress(FileNotFoundError):
                if time.time() - marker.stat().st_mtime > ABANDONED_AFTER_S:
                    self._settle(marker.name)

    def _settle(self, record_id: str) -> None:
        if not self._has_row(record_id):
            with suppress(FileNotFoundError):
                shutil.rmtree(self._media / record_id)
        (self._unsettled / record_id).unlink(missing_ok=True)
