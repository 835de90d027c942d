"""Installed packs in a bucket. Each data folder keeps a copy, from which they are loaded."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from pharynx.errors import PharynxError
from pharynx.packs.registry import History, PackRegistry
from pharynx.store.database import postgresql
from pharynx.store.files.bucket import Bucket

HISTORY = "packs/history.json"


class BucketPackRegistry:
    def __init__(self, data_dir: Path, engine: sa.Engine, bucket: Bucket) -> None:
        self._data_dir, self._engine, self._bucket = data_dir, engine, bucket

    def sync(self) -> History:
        """Brings the copy up to date."""
        copy = PackRegistry(self._data_dir)
        # Read first, as a history only grows.
        known = copy.history().events
        shared = History.model_validate_json(self._bucket.read(HISTORY) or "{}")
        if shared.events[: len(known)] != known:
            message = f"{self._data_dir} has packs that the bucket lacks. Move `packs` there."
            raise PharynxError("bad_pack", message)
        if new := shared.events[len(known) :]:
            for event in new:
                copy.folder(event).mkdir(parents=True, exist_ok=True)
                self._bucket.download(f"packs/{event.sha256}", copy.folder(event))
            copy.catch_up(shared)
        return shared

    @contextmanager
    def changing(self) -> Iterator[PackRegistry]:
        """A scratch registry, so that no copy ever serves a pack that the bucket did not take."""
        with (
            postgresql.locked_transaction(self._engine, "packs"),
            tempfile.TemporaryDirectory(dir=self._data_dir) as scratch,
        ):
            draft = PackRegistry(Path(scratch))
            draft.catch_up(before := self.sync())
            yield draft
            for path in Path(scratch).glob("packs/*/*"):
                self._bucket.write(str(path.relative_to(scratch)), path)
            if (after := draft.history()) != before:
                self._bucket.write(HISTORY, after.model_dump_json(indent=1).encode())
        self.sync()
